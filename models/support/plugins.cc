#include "models/support/plugins.h"

#include <dlfcn.h>
#include <set>
#include <utility>

#include "models/plugin.h"
#include "models/support/plugin_guard.h"

namespace teesim {

namespace {

std::set<const Exports *> loaded;

const Exports *load_library(const Settings &settings, const std::string &key) {
    if (!settings.libraries.contains(key))
        return nullptr;
    const std::string &path = settings.libraries.at(key);
    PluginGuard::arm(key, path);
    void *library = PluginGuard::run(key, [&] { return dlopen(path.c_str(), RTLD_NOW); });
    void *entry = library ? dlsym(library, "teesim_exports") : nullptr;
    if (!entry)
        PluginGuard::fail(key, library ? "does not include models/plugin.h" : dlerror());
    const Exports *found = reinterpret_cast<Exports *(*)()>(entry)();
    for (const auto &[name, value] : found->settings)
        *value = settings.plugin_settings.at(name);
    loaded.insert(found);
    return found;
}

class GuardedMechanism final : public Mechanism {
public:
    explicit GuardedMechanism(const Exports &library)
        : inner(PluginGuard::run(key, library.mechanism)) {}

    static inline const std::string key = "tee"; // NOLINT(bugprone-throwing-static-initialization)

private:
    template <typename Member, typename... Arguments>
    auto call(Member member, Arguments &&...arguments) const {
        return PluginGuard::run(key, [&] { return (*inner.*member)(arguments...); });
    }

public:
    Rights rights(Range bytes, Privilege privilege) const override {
        return privilege == Privilege::Machine ? all_rights
                                               : call(&Mechanism::rights, bytes, privilege);
    }
    bool uniform(Range page) const override { return call(&Mechanism::uniform, page); }
    bool cached_in_tlb() const override { return call(&Mechanism::cached_in_tlb); }
    Grant refill(u64 address, Port &port) override {
        const Grant grant = call(&Mechanism::refill, address, port);
        if (grant.shift < page_shift)
            PluginGuard::fail(key, "gave a grant for less than a page");
        return grant;
    }
    void fence() override { call(&Mechanism::fence); }
    std::vector<u16> csrs() const override { return call(&Mechanism::csrs); }
    u64 read_csr(u16 number) const override { return call(&Mechanism::read_csr, number); }
    void write_csr(u16 number, u64 value) override { call(&Mechanism::write_csr, number, value); }
    u64 storage_bits() const override { return call(&Mechanism::storage_bits); }
    bool admits_dma(Range bytes, Access access) const override {
        return call(&Mechanism::admits_dma, bytes, access);
    }
    u64 to_dram(u64 address, u64 word) const override {
        return call(&Mechanism::to_dram, address, word);
    }
    u64 from_dram(u64 address, u64 stored) const override {
        return call(&Mechanism::from_dram, address, stored);
    }

private:
    std::unique_ptr<Mechanism> inner;
};

class GuardedPolicy final : public ReplacementPolicy {
public:
    GuardedPolicy(const Exports &library, std::string setting, const Shape &shape)
        : key(std::move(setting)), ways(shape.ways),
          inner(PluginGuard::run(key, [&] { return library.policy(shape); })) {}

    void fill(Use use) override {
        PluginGuard::run(key, [&] { inner->fill(use); });
    }
    void hit(Use use) override {
        PluginGuard::run(key, [&] { inner->hit(use); });
    }
    bool ignores_repeats() const override {
        return PluginGuard::run(key, [&] { return inner->ignores_repeats(); });
    }
    bool ignores_uses() const override {
        return PluginGuard::run(key, [&] { return inner->ignores_uses(); });
    }
    bool needs_only_order() const override {
        return PluginGuard::run(key, [&] { return inner->needs_only_order(); });
    }
    bool ignores_free_ways() const override {
        return PluginGuard::run(key, [&] { return inner->ignores_free_ways(); });
    }
    unsigned victim(unsigned set) override {
        return checked(PluginGuard::run(key, [&] { return inner->victim(set); }));
    }
    unsigned victim_by_order(const u64 *last_uses) override {
        const unsigned way =
            PluginGuard::run(key, [&] { return inner->victim_by_order(last_uses); });
        return way == needs_reports ? way : checked(way);
    }
    void note_invalidation() override {
        PluginGuard::run(key, [&] { inner->note_invalidation(); });
    }

private:
    unsigned checked(unsigned way) const {
        if (way >= ways)
            PluginGuard::fail(key, "chose a way that its set lacks: ", std::to_string(way).c_str());
        return way;
    }

    const std::string key;
    const unsigned ways;
    const std::unique_ptr<ReplacementPolicy> inner;
};

} // namespace

std::unique_ptr<ReplacementPolicy> load_policy(const Settings &settings,
                                               const ReplacementPolicy::Shape &shape) {
    const std::string key = shape.name + ".replacement";
    const Exports *library = load_library(settings, key);
    if (library && !library->policy)
        PluginGuard::fail(key, "lacks the line REPLACEMENT_POLICY(Class);");
    return library ? std::make_unique<GuardedPolicy>(*library, key, shape) : nullptr;
}

std::unique_ptr<Mechanism> load_mechanism(const Settings &settings) {
    const Exports *library = load_library(settings, GuardedMechanism::key);
    if (library && !library->mechanism)
        PluginGuard::fail(GuardedMechanism::key, "lacks the line MECHANISM(Class);");
    return library ? std::make_unique<GuardedMechanism>(*library) : nullptr;
}

void report_plugins(Counters &counters) {
    for (const Exports *library : loaded)
        for (const auto &[name, value] : library->counters)
            counters[name] += *value;
}

} // namespace teesim

#include "models/protection/stack.h"

#include <numeric>
#include <ranges>
#include <sstream>

#include "models/support/plugins.h"

namespace teesim {

ProtectionStack::ProtectionStack(const Settings &settings, TweakTags *tags,
                                 std::function<void(Range)> clear)
    : tags(tags), pmp(settings), spmp(Spmp::make(settings)), plugin(load_mechanism(settings)) {
    add_check(pmp);
    if (spmp) {
        layers.push_back({"SPMP", *spmp, false});
        paging_substitute = spmp->in_place_of_paging();
        for (const Mechanism *check : spmp->beside_pmp())
            add_check(*check);
    }
    if (tags)
        authenticator.emplace(settings, *tags, std::move(clear));
    if (authenticator && authenticator->rvas)
        layers.push_back({"RVAS", *authenticator->rvas, false});
    if (plugin) {
        layers.push_back({"tee", *plugin, true});
        add_check(*plugin);
    }
}

void ProtectionStack::add_check(const Mechanism &mechanism) {
    all.push_back(&mechanism);
    (mechanism.cached_in_tlb() ? cached : uncached).push_back(&mechanism);
}

void ProtectionStack::install_csrs(const std::function<bool(u16, const Layer &)> &install) const {
    constexpr unsigned number_bits = 12;
    std::map<u16, std::string> owners;
    for (const Layer &layer : layers) {
        for (const u16 number : layer.mechanism.csrs()) {
            const auto [owner, is_new] = owners.emplace(number, layer.name);
            if (is_new && number >> number_bits == 0 && install(number, layer))
                continue;
            std::ostringstream problem;
            problem << layer.name << " has CSR 0x" << std::hex << number
                    << ", whose number is taken" << (is_new ? "" : " by " + owner->second)
                    << (&layer.mechanism == plugin.get() ? "; use 0x7c0 to 0x7ff" : "");
            throw std::invalid_argument(problem.str());
        }
    }
}

void ProtectionStack::program_pmp(const std::vector<EntryRegisters> &registers) {
    pmp.program(has_pmp_csrs() ? *spmp->pmp_entries() : registers);
}

void ProtectionStack::note_trap(u64 cause) {
    if (authenticator && cause == cause_of(Fault::Authentication, Access::Load))
        ++authenticator->exceptions;
}

void ProtectionStack::transfer(Archive &archive) {
    for (const Layer &layer : layers) {
        if (&layer.mechanism == spmp.get()) {
            spmp->transfer(archive);
            continue;
        }
        for (const u16 number : layer.mechanism.csrs()) {
            u64 value = layer.mechanism.read_csr(number);
            archive(value);
            if (archive.restores)
                layer.mechanism.write_csr(number, value);
        }
    }
}

// A device has the normal tweak.
bool ProtectionStack::admits_dma(Range bytes, Access access) const {
    if (authenticator && authenticator->rvas && !authenticator->rvas->admits_dma(bytes, access))
        return false;
    if (tags) {
        const u64 line_size = u64{1} << tags->line_shift;
        for (u64 at = bytes.base & -line_size; at < bytes.base + bytes.size; at += line_size)
            if (!tags->opens(at, {}))
                return false;
    }
    return std::ranges::all_of(
        all, [=](const Mechanism *mechanism) { return mechanism->admits_dma(bytes, access); });
}

u64 ProtectionStack::to_dram(u64 address, u64 word) const {
    for (const Mechanism *mechanism : all)
        word = mechanism->to_dram(address, word);
    return word;
}

u64 ProtectionStack::from_dram(u64 address, u64 stored) const {
    for (const Mechanism *mechanism : all | std::views::reverse)
        stored = mechanism->from_dram(address, stored);
    return stored;
}

std::optional<u64> ProtectionStack::storage_bits() const {
    if (layers.empty())
        return std::nullopt;
    return std::transform_reduce(layers.begin(), layers.end(), u64{0}, std::plus(),
                                 [](const Layer &layer) { return layer.mechanism.storage_bits(); });
}

void ProtectionStack::report(Counters &counters) const {
    if (authenticator && authenticator->rvas)
        authenticator->report(counters);
}

} // namespace teesim

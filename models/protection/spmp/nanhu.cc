// The SPMP of Nanhu-V3, which checks physical addresses beside PMP, with or without paging.
#include "models/protection/bank.h"
#include "models/protection/spmp.h"

namespace teesim {

namespace {

constexpr u16 switch_csr = 0x19f, first_config_csr = 0x1a0, first_address_csr = 0x1b0;
constexpr u16 supervisor_bit = EntryRegisters::lock_bit;

// A mechanism's say in some kinds of access only.
class Aspect final : public Mechanism {
public:
    Aspect(const Mechanism &whole, Rights kinds, bool cached)
        : whole(whole), others(all_rights & ~kinds), cached(cached) {}

    Rights rights(Range bytes, Privilege privilege) const override {
        return whole.rights(bytes, privilege) | others;
    }
    bool uniform(Range page) const override { return whole.uniform(page); }
    bool cached_in_tlb() const override { return cached; }

private:
    const Mechanism &whole;
    Rights others;
    bool cached;
};

class NanhuSpmp final : public Spmp {
public:
    explicit NanhuSpmp(const Settings &settings)
        : bank(settings.spmp.entries, settings.pmp.grain),
          data(*this, read | write, settings.pmp.cached_in_tlb), code(*this, execute, false) {}

    // A kept verdict is supervisor mode's, under which no user's code could run. So only loads and
    // stores use one.
    std::vector<const Mechanism *> beside_pmp() const override { return {&data, &code}; }

    Rights rights(Range bytes, Privilege privilege) const override {
        if (!on || privilege == Privilege::Machine)
            return all_rights;
        return bank.rules().rights(bytes, 0,
                                   [&](const Rule &rule) { return judge(rule, privilege); });
    }
    bool uniform(Range page) const override { return !on || bank.rules().uniform(page); }

    std::vector<u16> csrs() const override {
        std::vector<u16> numbers{switch_csr};
        for (unsigned index = 0; index < bank.size(); ++index) {
            numbers.push_back(first_address_csr + index);
            if (index % Bank::configs_per_csr == 0)
                numbers.push_back(first_config_csr + Bank::config_csr_of(index));
        }
        return numbers;
    }

    u64 read_csr(u16 number) const override {
        if (number == switch_csr)
            return on;
        if (number < first_address_csr)
            return bank.read_configs(Bank::first_entry_in(number - first_config_csr));
        return bank.read_address(number - first_address_csr);
    }

    void write_csr(u16 number, u64 value) override {
        if (number == switch_csr) {
            on = value & 1;
        } else if (number < first_address_csr) {
            const unsigned first = Bank::first_entry_in(number - first_config_csr);
            for (unsigned index = 0; index < Bank::configs_per_csr; ++index)
                bank.write_config(first + index, value >> 8 * index & Bank::config_mask);
        } else if (!bank.address_locked(number - first_address_csr)) { // the RTL takes S for L
            bank.write_address(number - first_address_csr, value);
        }
    }

    void transfer(Archive &archive) override { archive(bank, on); }

    u64 storage_bits() const override { return bank.size() * bank.bits_per_entry() + 1; }

private:
    Rights judge(const Rule &rule, Privilege privilege) const {
        const bool supervisor = privilege == Privilege::Supervisor;
        switch (rule.config & (supervisor_bit | all_rights)) {
        case write: return supervisor ? read | write : read;
        case write | execute: return read | write;
        case supervisor_bit: return all_rights;
        case supervisor_bit | write: return execute;
        case supervisor_bit | write | execute: return supervisor ? read | execute : execute;
        case supervisor_bit | all_rights: return read;
        default:
            const auto owner =
                rule.config & supervisor_bit ? Privilege::Supervisor : Privilege::User;
            return unshared_rights(rule.given(), owner, privilege);
        }
    }

    Bank bank;
    bool on = false;
    Aspect data, code;
};

REGISTER_MODEL(SpmpVariants, "nanhu", NanhuSpmp);

} // namespace

} // namespace teesim

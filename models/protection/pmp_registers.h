// PMP's CSRs, for a back end whose own are too few or depart from the specification.
#pragma once

#include "models/protection/bank.h"
#include "models/protection/pmp.h"

namespace teesim {

class PmpRegisters final : public Mechanism {
public:
    explicit PmpRegisters(const Settings &settings)
        : bank(settings.pmp.entries, settings.pmp.grain) {}

    const std::vector<EntryRegisters> &entries() const { return bank.entries(); }

    std::vector<u16> csrs() const override {
        std::vector<u16> numbers;
        for (unsigned entry = 0; entry < Pmp::most_entries; ++entry) {
            numbers.push_back(Pmp::first_address_csr + entry);
            if (entry % Bank::configs_per_csr == 0)
                numbers.push_back(Pmp::first_config_csr + Bank::config_csr_of(entry));
        }
        return numbers;
    }

    u64 read_csr(u16 number) const override {
        return number >= Pmp::first_address_csr
                   ? bank.read_address(number - Pmp::first_address_csr)
                   : bank.read_configs(Bank::first_entry_in(number - Pmp::first_config_csr));
    }

    void write_csr(u16 number, u64 value) override {
        if (number >= Pmp::first_address_csr) {
            if (!bank.address_locked(number - Pmp::first_address_csr))
                bank.write_address(number - Pmp::first_address_csr, value);
            return;
        }
        const unsigned first = Bank::first_entry_in(number - Pmp::first_config_csr);
        for (unsigned entry = first; entry < first + Bank::configs_per_csr; ++entry, value >>= 8) {
            const u16 unwritable = value & right_to(Access::Load) ? 0 : right_to(Access::Store);
            if (!bank[entry].locked())
                bank.write_config(entry, value & Bank::config_mask & ~unwritable);
        }
    }

private:
    Bank bank;
};

} // namespace teesim

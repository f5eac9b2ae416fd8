// Physical memory protection, as in the privileged specification §3.7.
#pragma once

#include "models/mechanism.h"
#include "models/protection/rules.h"
#include "models/settings.h"

namespace teesim {

class Pmp final : public Mechanism {
public:
    static constexpr u16 first_config_csr = 0x3a0, first_address_csr = 0x3b0, most_entries = 64;

    static bool has_csr(u16 number) {
        return number >= first_config_csr && number < first_address_csr + most_entries;
    }

    explicit Pmp(const Settings &settings);
    void program(const std::vector<EntryRegisters> &entries);

    Rights rights(Range bytes, Privilege privilege) const override;
    bool uniform(Range page) const override { return rules.uniform(page); }
    bool cached_in_tlb() const override { return cached; }

    // Whether some access by machine mode could now be refused.
    bool binds_machine_mode() const { return any_locked || grain < page_size; }

private:
    bool cached;
    u64 grain;
    bool implemented = false, any_locked = false;
    Rules rules;
};

} // namespace teesim

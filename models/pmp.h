// Physical memory protection, as in the privileged specification §3.7.
#pragma once

#include <vector>

#include "models/mechanism.h"
#include "models/settings.h"

namespace teesim {

class Pmp final : public Mechanism {
public:
    // One entry's pmpcfg byte and pmpaddr register, as software reads them.
    struct Registers {
        u8 config;
        u64 address;
    };

    explicit Pmp(const Settings &settings);
    void program(const std::vector<Registers> &entries);

    Rights rights(Range bytes, Privilege privilege) const override;
    bool uniform(Range page) const override;
    bool cached_in_tlb() const override { return cached; }

    // Whether some access by machine mode could now be refused.
    bool binds_machine_mode() const { return any_locked || grain < page_size; }

private:
    struct Rule {
        Range range;
        Rights rights;
        bool locked;
    };

    bool cached, implemented;
    u64 grain;
    bool any_locked = false;
    std::vector<Rule> rules; // the enabled entries, by priority
};

} // namespace teesim

// Turns the firmware's marks into a measured window, phases, and each enclave's time.
#pragma once

#include <array>
#include <optional>

#include "firmware/include/teesim/marks.h"
#include "models/types.h"

namespace teesim {

// Everything that only grows, at one moment.
struct Totals {
    u64 cycles = 0, instructions = 0;
    Counters breakdown, counters;

    Totals since(const Totals &earlier) const;
};

class Attribution {
public:
    struct Enclave {
        u64 phase = PHASE_CREATE;
        u64 cpu_cycles = 0;           // while it had the hart, in its run phase
        std::optional<u64> completed; // when its run phase ended, counted from the window's start
    };

    void begin_phase(u64 enclave, u64 phase, const Totals &now);
    void switch_domain(u64 next, u64 now);

    // From the first creation to the last destruction, or to `end` while an enclave is alive.
    Totals close_window(const Totals &end);

    std::array<u64, PHASE_DONE> phases{};
    std::map<u64, Enclave> enclaves;

private:
    void account_until(u64 now);

    std::optional<Totals> first_creation, last_destruction;
    u64 alive = 0, domain = MARK_HOST, accounted = 0;
    u64 phase = PHASE_CREATE; // of the enclave last served; the host's time goes to it too
};

} // namespace teesim

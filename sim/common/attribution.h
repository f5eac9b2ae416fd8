// Turns the firmware's marks into a measured window, phases, and each enclave's time.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "firmware/include/teesim/marks.h"
#include "sim/common/totals.h"

namespace teesim {

class Attribution {
public:
    struct Enclave {
        u64 phase = PHASE_CREATE;
        u64 cpu_cycles = 0;           // while it had a hart, in its run phase
        std::optional<u64> completed; // when its run phase ended, counted from the window's start
    };

    explicit Attribution(unsigned harts) : harts(harts) {}

    // `cycle` is the hart's own time, which may lag the machine's by a turn.
    // `totals` is called only where the window may begin or end.
    void begin_phase(unsigned hart, u64 cycle, u64 enclave, u64 phase, u64 now,
                     const std::function<Totals()> &totals);
    void switch_domain(unsigned hart, u64 cycle, u64 next, u64 now);
    void note_chore(unsigned hart, u64 cycle, u64 chore, bool begins, u64 now);
    bool any_alive() const { return alive > 0; }
    // Adds the cycles of chores, as of the latest mark.
    void report(Totals &totals) const;

    // From the first creation to the last destruction, or to `end` while an enclave is alive.
    // With no creation it is empty, since a host that is still starting is in no phase.
    Totals close_window(const Totals &end);

    void transfer(auto &archive) {
        archive(phases, enclaves, alive, harts, first_creation, last_destruction, paused, accounted,
                zeroing, scrubbing, late_setup, phase);
    }

    std::array<u64, PHASE_DONE> phases{};
    std::map<u64, Enclave> enclaves;
    u64 alive = 0;

private:
    using Chores = std::array<u64, CHORES>; // how deeply each is open
    struct HartState {
        u64 domain = MARK_HOST, accounted = 0;
        Chores open{};
    };

    Enclave *running_on(const HartState &state);
    void account_phases(u64 now);
    void account_cpu(HartState &state, u64 cycle);

    std::vector<HartState> harts; // by hart
    std::optional<Totals> first_creation, last_destruction;
    std::multimap<u64, Chores> paused; // by domain, for its threads that are off their harts
    u64 accounted = 0, zeroing = 0, scrubbing = 0;
    u64 late_setup = 0;       // the time in which enclaves in their run phase did only CHORE_SETUP
    u64 phase = PHASE_CREATE; // of the enclave last served; it gets the time in which none runs
};

} // namespace teesim

// Saves the host the laps of a hart that is parked in a loop around wfi, with an interrupt pending
// that it has masked. Such a wfi does not wait, so the hart spins, and each lap is slow to
// simulate.
//
// Once a lap is seen to leave the registers, the CSRs, the cached memory and the counters as they
// were, further laps are only counted, with the same cycles and instructions. That lasts until the
// hart's interrupts change, or another hart or a device takes a line from its data cache.
#pragma once

#include "sim/spike/hart/hart.h"

namespace teesim {

class Parking {
public:
    explicit Parking(Hart &hart) : hart(hart) {}

    // The hart has just passed through a wfi.
    void note_lap();
    // If the hart is parked, counts its laps up to its deadline.
    bool skip_laps();
    // For when something has happened that this class cannot see.
    void forget();

private:
    // Enough for the branch predictors' histories to have settled.
    static constexpr u64 laps_before_probe = 128;

    struct Lap {
        u64 registers = 0, instructions = 0;
        Clock clock;
        bool operator==(const Lap &) const = default;
    };
    using Surroundings = std::array<u64, 3>;
    struct Probe {
        Counters registers, counters;
        u64 memory = 0;
        Surroundings surroundings{};
        bool operator==(const Probe &) const = default;
    };

    Surroundings surroundings() const;
    Probe probe() const;

    Hart &hart;
    Lap lap;         // what the latest one ended with, and what it cost
    Clock lap_began; // the next one
    u64 instructions_before = 0;
    u64 alike = 0, next_probe = laps_before_probe;
    Probe probed;
    bool parked = false;
};

} // namespace teesim

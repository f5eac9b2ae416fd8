// Everything that only grows, at one moment.
#pragma once

#include "models/support/types.h"

namespace teesim {

struct Totals {
    u64 cycles = 0, instructions = 0;
    u64 late_setup = 0;                   // of `cycles`: see Attribution
    Counters breakdown, owners, counters; // over all harts

    Totals since(const Totals &earlier) const {
        Totals span = *this;
        span.cycles -= earlier.cycles;
        span.instructions -= earlier.instructions;
        span.late_setup -= earlier.late_setup;
        // A sleeping hart counts as idle until now, and one that lags may yet wake it sooner.
        for (const auto part : {&Totals::breakdown, &Totals::owners, &Totals::counters})
            for (const auto &[name, value] : earlier.*part)
                (span.*part)[name] = excess((span.*part)[name], value);
        return span;
    }

    void transfer(auto &archive) {
        archive(cycles, instructions, late_setup, breakdown, owners, counters);
    }
};

} // namespace teesim

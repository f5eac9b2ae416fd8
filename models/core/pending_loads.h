// For an in-order core that goes on past a load that misses. It waits when an instruction names
// the load's register, and at the latest at the next branch, so misses overlap in straight code.
#pragma once

#include <algorithm>

#include "models/core/pipeline.h"
#include "models/memory/cache.h"
#include "models/support/clock.h"

namespace teesim {

class PendingLoads {
public:
    // `cycles` is what the access added to a hit. One on a line that is on its way waits with it.
    void add(u8 destination, Line line, u32 cycles, const Clock &clock) {
        const auto earlier = std::ranges::find(loads, line, &Load::line);
        if (cycles == 0 && earlier == loads.end())
            return;
        loads.push_back({destination, line, cycles ? clock.now() + cycles : earlier->arrival});
        any = true;
    }
    bool awaits(Line line) const { return std::ranges::count(loads, line, &Load::line); }

    void wait_for(const Operation &operation, Clock &clock) {
        wait_if(clock, [&](u8 reg) {
            return reg == operation.destination || std::ranges::count(operation.sources, reg);
        });
    }
    void wait_for_all(Clock &clock) {
        wait_if(clock, [](u8) { return true; });
    }

    u32 any = false; // public, and a word, for translated code to test

private:
    struct Load {
        u8 destination;
        Line line;
        u64 arrival;
    };

    template <typename Needed> void wait_if(Clock &clock, Needed needed) {
        if (!any)
            return;
        std::erase_if(loads, [&](const Load &load) {
            if (!needed(load.destination))
                return false;
            clock.stall_until(Stall::Dcache, load.arrival);
            return true;
        });
        any = !loads.empty();
    }

    std::vector<Load> loads;
};

} // namespace teesim

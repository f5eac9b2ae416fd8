// What it does to the instruction cache that a front end like Rocket's misses on a wrong path. The
// line is kept. The cache serves hits meanwhile, but no other miss.
#pragma once

#include "models/memory/hierarchy.h"

namespace teesim {

class RefillInVain {
public:
    RefillInVain(FirstLevel &l1i, const Clock &clock) : l1i(l1i), clock(clock) {}

    // The front end asked for a line that the cache lacks `age` cycles ago.
    void begin(Line missed, u32 age) {
        const u64 start = excess(clock.now(), age);
        if (start < arrival)
            return;
        arrival = start + l1i.fetch_aside(line = missed);
        l1i.cache.access(line, false);
    }
    // What that adds to a fetch on the right path.
    u32 wait(Line fetched, bool missed) const {
        return missed || fetched == line ? excess(arrival, clock.now()) : 0;
    }

private:
    FirstLevel &l1i;
    const Clock &clock;
    Line line = no_line;
    u64 arrival = 0;
};

} // namespace teesim

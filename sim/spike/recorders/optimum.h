// Belady's offline-optimal replacement, for every size of cache in one pass: the stack algorithm of
// Mattson, Gecsei, Slutz and Traiger.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "models/support/types.h"

namespace teesim {

// The fewest misses with 1 to `most_slots` slots, if the cache starts with the best contents and
// then loads only what misses. `references` are numbered from 0, and use all of `items` numbers.
inline std::vector<u64> fewest_misses(const std::vector<u32> &references, u32 items,
                                      u32 most_slots) {
    constexpr u32 never = ~u32{0};
    std::vector<u32> next_use(references.size()), upcoming(items, never);
    for (u32 time = references.size(); time-- > 0;)
        next_use[time] = std::exchange(upcoming[references[time]], time);

    // A cache of n slots holds the first n. Each stands for an item, by the time of its next use.
    std::vector<u32> stack(most_slots, never);
    std::vector<u64> hits(most_slots);
    for (u32 time = 0; time < references.size(); ++time) {
        u32 depth = 0, sinking = std::exchange(stack[0], next_use[time]);
        while (sinking != time && ++depth < most_slots)
            if (stack[depth] == time || sinking < stack[depth])
                std::swap(sinking, stack[depth]);
        if (depth < most_slots)
            ++hits[depth];
    }

    std::vector<u64> misses;
    u64 from_empty = references.size();
    for (u32 slots = 1; slots <= most_slots; ++slots) {
        from_empty -= hits[slots - 1];
        misses.push_back(from_empty - std::min(slots, items));
    }
    return misses;
}

} // namespace teesim

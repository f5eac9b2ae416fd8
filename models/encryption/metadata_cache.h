// The engine's own cache. Each set is kept newest first, so the many hits on a tree's upper levels
// take the host one comparison, where Cache would search the set.
#pragma once

#include <utility>

#include "models/settings.h"

namespace teesim {

class MetadataCache {
public:
    static constexpr u64 none = ~u64{0} >> 1;

    struct Outcome {
        bool hit;
        u64 written_back; // the key of the dirty entry that a miss evicted, or none
    };

    explicit MetadataCache(const Settings &settings)
        : ways(settings.number("mee.cache_ways")),
          entries(settings.number("mee.cache_entries"), none << 1),
          set_mask(entries.size() / ways - 1) {}

    Outcome access(u64 key, bool write) {
        u64 *set = &entries[(key & set_mask) * ways];
        u64 moved = set[0];
        for (unsigned way = 1; way < ways && moved >> 1 != key; ++way)
            std::swap(moved, set[way]);
        const bool hit = moved >> 1 == key, was_dirty = moved & 1;
        set[0] = key << 1 | write | (hit & was_dirty);
        return {hit, was_dirty && !hit ? moved >> 1 : none};
    }

    u64 size() const { return entries.size(); }

private:
    unsigned ways;
    std::vector<u64> entries; // a key, and below it the dirty bit
    u64 set_mask;
};

} // namespace teesim

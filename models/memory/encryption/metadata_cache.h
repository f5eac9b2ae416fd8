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
        : ways(settings.mee.cache_ways), entries(settings.mee.cache_entries, {none << 1}),
          set_mask(entries.size() / ways - 1) {}

    Outcome access(u64 key, bool write) {
        Entry *set = &entries[(key & set_mask) * ways];
        if (set->key() == key) {
            set->bits |= write;
            return {true, none};
        }
        Entry moved = *set;
        for (unsigned way = 1; way < ways && moved.key() != key; ++way)
            std::swap(moved, set[way]);
        const bool hit = moved.key() == key;
        set->bits = key << 1 | write | (hit & moved.dirty());
        return {hit, moved.dirty() && !hit ? moved.key() : none};
    }

    bool direct_mapped() const { return ways == 1; }
    // All that a read does to a cache that is direct-mapped, and never dirty.
    void replace(u64 key) { entries[key & set_mask].bits = key << 1; }

    u64 size() const { return entries.size(); }

private:
    struct Entry {
        u64 key() const { return bits >> 1; }
        bool dirty() const { return bits & 1; }

        u64 bits;
    };

    unsigned ways;
    std::vector<Entry> entries;
    u64 set_mask;
};

} // namespace teesim

// Keeps each tweak once for a hart's first-level caches, whose lines name an entry in place of
// holding the tweak. Lines whose tweaks differ only in the low bits of the offset share an entry,
// and normal memory needs none. A set replaces its oldest entry, so a hit changes nothing.
#pragma once

#include "models/memory/hierarchy.h"
#include "models/protection/tweak_tags.h"

namespace teesim {

class TweakCache {
public:
    TweakCache(const Settings &settings, const TweakTags &tags, FirstLevel &l1i, FirstLevel &l1d);

    // Whether filling this line would take an entry.
    bool lacks(Line line) const;
    void report(Counters &counters) const;

private:
    u64 admit(Line line, u64 now);
    Tweak entry_for(Line line) const;
    u64 first_way_of(const Tweak &entry) const;

    const TweakTags &tags;
    std::array<FirstLevel *, 2> caches;
    unsigned ways, zone_shift;
    u64 address_mask, hash_key;
    bool hashed;
    std::vector<Tweak> entries; // each set's newest first; a free one is normal
    u64 misses = 0, evictions = 0, flushed_lines = 0;
};

} // namespace teesim

// Keeps each tweak once for a hart's first-level caches, whose lines name an entry in place of
// holding the tweak. Lines whose tweaks differ only in the low bits of the offset share an entry,
// and normal memory needs none. A set replaces its oldest entry, so a hit changes nothing.
#pragma once

#include "models/memory/hierarchy.h"
#include "models/protection/tweak_tags.h"

namespace teesim {

class TweakCache {
public:
    // Takes out of the caches each line that is chosen, and gives the cycle when they have left.
    using Flush = std::function<u64(const std::function<bool(Line)> &chosen, u64 now)>;

    TweakCache(const Settings &settings, const TweakTags &tags, Flush flush);
    // For our own caches, which then call admit() themselves.
    TweakCache(const Settings &settings, const TweakTags &tags, FirstLevel &l1i, FirstLevel &l1d);

    // Whether filling this line would take an entry.
    bool lacks(Line line) const;
    // At each fill. Gives the cycle at which the victim's dirty lines have left.
    u64 admit(Line line, u64 now);
    void report(Counters &counters) const;

private:
    Tweak entry_for(Line line) const;
    u64 first_way_of(const Tweak &entry) const;

    const TweakTags &tags;
    const Flush flush;
    unsigned ways, zone_shift;
    u64 address_mask, hash_key;
    bool hashed;
    std::vector<Tweak> entries; // each set's newest first; a free one is normal
    u64 misses = 0, evictions = 0, flushed_lines = 0;
};

} // namespace teesim

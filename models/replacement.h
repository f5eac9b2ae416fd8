// A replacement policy, built in or a user's, for a cache or a TLB. Each has one of its own.
#pragma once

#include "models/support/types.h"

namespace teesim {

class ReplacementPolicy {
public:
    // For the constructor. `name` is l1d, dtlb and so on. A fully associative TLB is one set, and
    // entries that it sets apart for superpages are another TLB of the same name.
    struct Shape {
        std::string name;
        unsigned sets, ways;
    };
    // `tag` is a cache's physical address divided by the line size, or a TLB's virtual address.
    struct Use {
        unsigned set, way;
        u64 tag;
    };

    virtual ~ReplacementPolicy() = default;

    // The way has been given something new.
    virtual void fill(Use use) = 0;
    virtual void hit(Use use) = 0;
    // Whether a hit on the way that its set used last changes nothing, as under LRU. A first-level
    // cache or TLB then reports no such hit, which makes simulating many times faster.
    virtual bool ignores_repeats() const { return false; }
    // Whether fill() and hit() both do nothing, as under random replacement. Neither is then
    // called.
    virtual bool ignores_uses() const { return false; }
    // Whether its choice depends only on the order in which the ways were last used, as under LRU.
    // A first-level TLB then reports just those last uses, as hits, when it needs a victim.
    virtual bool needs_only_order() const { return false; }
    // Whether a cache is to ask for a victim even while the set has a free way.
    virtual bool ignores_free_ways() const { return false; }
    // The way to evict. Otherwise it is asked only of a full set.
    virtual unsigned victim(unsigned set) = 0;
    // The cache has been emptied, as an instruction cache is by fence.i.
    virtual void note_invalidation() {}

    // A policy that needs only the order may spare a first-level TLB those reports, by choosing
    // from the time of each way's last use, which is 0 for none.
    static constexpr unsigned needs_reports = ~0U;
    virtual unsigned victim_by_order(const u64 * /*last_uses*/) { return needs_reports; }
};

} // namespace teesim

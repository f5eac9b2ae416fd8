// The interface between the MMU and a hardware mechanism that protects physical memory.
#pragma once

#include <algorithm>
#include <vector>

#include "models/types.h"

namespace teesim {

class Mechanism {
public:
    virtual ~Mechanism() = default;

    // What `privilege` may do in one access to all of `bytes`.
    virtual Rights rights(Range bytes, Privilege privilege) const = 0;

    // Whether rights() is the same for every part of `page`, so that one verdict can stand for it.
    virtual bool uniform(Range page) const = 0;

    // If true, the MMU asks at a TLB refill and keeps the answer until the entry goes.
    // If false, it asks at every access.
    virtual bool cached_in_tlb() const = 0;

    // The rest concern those who reach RAM without a hart, as in `teesim audit`, which asks the
    // first hart's mechanisms. Whether a device may make this access, as an IOPMP would decide:
    virtual bool admits_dma(Range, Access) const { return true; }
    // What DRAM holds for the aligned word at an address, as under encryption, and the reverse:
    virtual u64 to_dram(u64 /*address*/, u64 word) const { return word; }
    virtual u64 from_dram(u64 /*address*/, u64 stored) const { return stored; }
};

// Several at once: an access needs the consent of each.
struct Mechanisms : std::vector<const Mechanism *> {
    Rights rights(Range bytes, Privilege privilege) const {
        Rights common = all_rights;
        for (const Mechanism *mechanism : *this)
            common &= mechanism->rights(bytes, privilege);
        return common;
    }
    bool uniform(Range page) const {
        return std::all_of(begin(), end(),
                           [page](const Mechanism *mechanism) { return mechanism->uniform(page); });
    }
};

} // namespace teesim

// The interface between the MMU and a hardware mechanism that protects physical memory.
#pragma once

#include <algorithm>
#include <vector>

#include "models/support/types.h"

namespace teesim {

// A mechanism's way to memory and to the clock, during a refill.
class Port {
public:
    virtual ~Port() = default;

    // The aligned doubleword that holds a physical address, or 0 outside RAM. It goes through the
    // data cache, and costs what a level of a page walk does.
    virtual u64 read(u64 address) = 0;
    virtual void stall(u64 cycles) = 0;
};

// What may be done in the aligned 2^shift bytes around an address.
struct Grant {
    Rights rights = all_rights;
    unsigned shift = 63;
};

// Each default allows everything, and costs nothing.
class Mechanism {
public:
    virtual ~Mechanism() = default;

    // The access check: what `privilege` may do in one access to all of `bytes`. It takes no time,
    // changes nothing and depends on the CSRs alone, so a simulator need not ask twice.
    virtual Rights rights(Range /*bytes*/, Privilege /*privilege*/) const { return all_rights; }

    // Whether rights() is the same for every part of `page`, so that one verdict can stand for it.
    virtual bool uniform(Range /*page*/) const { return true; }

    // If true, the MMU asks rights() at a TLB refill and keeps the answer until the entry goes.
    // If false, it asks at every access.
    virtual bool cached_in_tlb() const { return false; }

    // The refill hook, which may take time. It is asked about the physical address of each refill
    // of a first-level TLB, which keeps the grant, and of each entry that the walker reads. With
    // paging off, it is asked once for each page between two fences.
    virtual Grant refill(u64 /*address*/, Port & /*port*/) { return {}; }
    // Any sfence.vma or hfence on this hart.
    virtual void fence() {}

    // Its CSRs' numbers, whose bits give their privilege as usual.
    virtual std::vector<u16> csrs() const { return {}; }
    virtual u64 read_csr(u16 /*number*/) const { return 0; }
    virtual void write_csr(u16 /*number*/, u64 /*value*/) {}

    // The state that it adds to a hart.
    virtual u64 storage_bits() const { return 0; }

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

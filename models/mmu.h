// Address translation as the hardware does it: first-level TLBs for fetch and data, a shared
// second level, and an Sv39 walker. What the TLBs hold decides each access, stale or not.
#pragma once

#include "models/clock.h"
#include "models/hierarchy.h"
#include "models/mechanism.h"
#include "models/tlb.h"

namespace teesim {

// The processor state that bears on an access.
struct Context {
    Privilege privilege = Privilege::Machine;
    u64 satp = 0;
    bool sum = false, mxr = false;

    bool paged() const { return privilege != Privilege::Machine && satp >> 60 != 0; }
    AddressSpace space() const { return {false, 0, static_cast<u16>(satp >> 44)}; }
    bool operator==(const Context &other) const {
        return privilege == other.privilege && satp == other.satp && sum == other.sum &&
               mxr == other.mxr;
    }
};

struct Translation {
    Fault fault;
    u64 address = 0;
    bool whole_page = false; // the same access would succeed anywhere in the 4 KiB page
};

class Mmu {
public:
    // Gives the doubleword at a physical address, or nothing where there is no RAM.
    using ReadWord = std::function<std::optional<u64>(u64)>;

    Mmu(const Settings &settings, Clock &clock, FirstLevel &l1d, ReadWord read_word);
    void attach(const Mechanism &mechanism);

    // `bytes` is virtual and lies in one 4 KiB page.
    Translation translate(const Context &context, Range bytes, Access access);
    void fence(Fence fence);
    void report(Counters &counters) const;

    Tlb itlb, dtlb;

private:
    using Mechanisms = std::vector<const Mechanism *>;

    TlbEntry refill(const Context &context, u64 address);
    TlbEntry walk(const Context &context, u64 address);
    void cache_verdict(TlbEntry &entry, u64 address);

    Tlb l2tlb;
    Clock &clock;
    FirstLevel &l1d;
    ReadWord read_word;
    Mechanisms all, cached, uncached;
    bool has_asids, l1_superpages, l2_superpages, l2_verdicts;
    u32 l2_cycles, level_cycles;
    u64 itlb_misses = 0, dtlb_misses = 0, walks = 0, walker_reads = 0, splits = 0, fences = 0;
};

} // namespace teesim

// Address translation as the hardware does it: first-level TLBs for fetch and data, a shared
// second level, and a walker. What the TLBs hold decides each access, stale or not.
//
// This folder includes only support/, protection/, memory/ and the headers at the top of models/.
#pragma once

#include "models/mmu/tlb.h"
#include "models/mmu/walker.h"

namespace teesim {

// Where an access gets the verdict of the mechanisms that a TLB may cache.
enum class VerdictSource : u8 { Kept, AtRefill, EveryTime };

class Mmu {
public:
    using ReadWord = Walker::ReadWord;

    Mmu(const Settings &settings, const ProtectionStack &protection, Clock &clock,
        Walker::TimeRead time_read, ReadWord read_word);

    // `bytes` is virtual and lies in one 4 KiB page.
    Translation translate(const Context &context, Range bytes, Access access);
    void fence(Fence fence);
    void report(Counters &counters) const;

    // What is still asked at each access through `entry`.
    const Mechanisms &checks_after(const TlbEntry &entry) const {
        return entry.rights ? protection.uncached_checks() : protection.checks();
    }

    Tlb itlb, dtlb, l2tlb;
    // For a core whose accesses start out of order: a hit waits for its entry's refill to end.
    bool awaits_refills = false;
    u64 latest_ready = 0;                 // when that is, for the latest access
    std::map<u64, Rights> unpaged_grants; // a refill hook's, by page
    // If set, it is told the physical address of each paged access that succeeds.
    std::function<void(const Context &, Access, u64, VerdictSource)> on_allowed;

private:
    Translation decide(const TlbEntry &entry, const Context &context, Range bytes,
                       Access access) const;
    Translation observe(Translation result, const TlbEntry &entry, const Context &context,
                        Access access, bool kept) const;
    TlbEntry refill(const Context &context, u64 address, Access access);
    void await(const TlbEntry &entry);
    void cache_verdict(TlbEntry &entry, u64 address);
    void keep_grant(TlbEntry &entry, u64 address);
    void split(TlbEntry &entry, u64 address);
    Translation check_unpaged(const Context &context, Range bytes, Access access);
    Translation check_in_place_of_paging(const Context &context, Range bytes, Access access);

    Clock &clock;
    const ProtectionStack &protection;
    Walker walker;
    bool has_asids, keeps_failures, l1_superpages, l2_superpages;
    bool fetch_verdicts, superpage_verdicts, l2_verdicts, has_special;
    bool kept_in_l2 = false; // the verdict of the latest refill
    u32 fetch_miss_cycles, data_miss_cycles, l2_cycles;
    u64 itlb_misses = 0, dtlb_misses = 0, splits = 0, fences = 0;
};

} // namespace teesim

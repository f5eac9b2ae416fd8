// The page-table walker, for one stage or two. It makes one walk at a time, reads through the data
// cache as supervisor mode, and never sets A or D.
#pragma once

#include <functional>

#include "models/mmu/paging.h"
#include "models/protection/stack.h"
#include "models/settings.h"
#include "models/support/clock.h"

namespace teesim {

class Walker final : public Port {
public:
    // Gives the doubleword at a physical address, or nothing where there is no RAM.
    using ReadWord = std::function<std::optional<u64>(u64)>;
    // Has the caches see that read, and gives the cycles that it adds to a hit.
    using TimeRead = std::function<u32(Range)>;

    Walker(const Settings &settings, const ProtectionStack &protection, Clock &clock,
           TimeRead time_read, ReadWord read_word);

    TlbEntry walk(const Context &context, u64 address);
    void empty_cache() { cache.clear(); }
    void report(Counters &counters) const;

    u64 read(u64 address) override;
    void stall(u64 cycles) override { clock.stall(Stall::Tlb, cycles); }
    Grant ask_refill_hook(u64 address) {
        Mechanism *hook = protection.refill_hook();
        return hook ? hook->refill(address, *this) : Grant{};
    }

private:
    // An entry that points to a table, as it was when it was read.
    struct Pointer {
        u64 address, pte;
    };

    // `locate` turns the address of an entry into a physical one.
    template <typename Locate>
    TlbEntry descend(u64 root, u64 address, unsigned root_bits, Locate locate);
    TlbEntry walk_second_stage(u64 hgatp, u64 address);
    Translation locate_guest_entry(u64 hgatp, u64 address);
    std::optional<u64> read_entry(u64 address);

    Clock &clock;
    TimeRead time_read;
    const ProtectionStack &protection;
    ReadWord read_word;
    u32 level_cycles, cache_entries;
    u64 type_bits;              // of a leaf, which are reserved without RVAS
    std::vector<Pointer> cache; // the most recently used first
    std::vector<u64> walk_ends; // of those that may be in flight at once
    u64 walks = 0, reads = 0, cache_hits = 0;
};

} // namespace teesim

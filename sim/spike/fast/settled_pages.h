// Virtual pages on which an access is known to hit in the modelled TLB, to be allowed, and to
// change nothing there. It is the fast engine's shortcut, not hardware: forgetting a page is always
// safe.
#pragma once

#include <array>

#include "models/cache.h"

namespace teesim {

struct SettledPages {
    static constexpr unsigned index_bits = SettledLines::index_bits;
    static constexpr unsigned slots = 1 << index_bits;
    static u32 index(u64 address) { return SettledLines::index(address >> page_shift); }

    SettledPages() { pages.fill(unlisted); }

    // The physical address, or 0.
    u64 find(u64 address) const {
        const u32 slot = index(address);
        return pages[slot] == (address & ~low_bits(page_shift)) ? address + offsets[slot] : 0;
    }

    void add(u64 address, u64 physical) {
        const u32 slot = index(address);
        if (pages[slot] == unlisted)
            listed[listed_count++] = slot;
        pages[slot] = address & ~low_bits(page_shift);
        offsets[slot] = physical - address;
    }

    void forget(Range page) {
        if (page.size > page_size)
            clear();
        else if (pages[index(page.base)] == page.base)
            pages[index(page.base)] = forgotten;
    }

    void clear() {
        while (listed_count > 0)
            pages[listed[--listed_count]] = unlisted;
    }

    // Neither equals a page's address, even with the low bits that a misaligned access leaves.
    static constexpr u64 unlisted = 0x800, forgotten = 0x400;

    std::array<u64, slots> pages, offsets{};
    std::array<u16, slots> listed{}; // the slots that clear() has to visit
    u32 listed_count = 0;
};

} // namespace teesim

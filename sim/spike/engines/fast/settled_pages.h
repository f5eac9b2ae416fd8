// Virtual pages on which an access is known to hit in the modelled TLB, to be allowed, and to
// change nothing there. It is the fast engine's shortcut, not hardware: forgetting a page is always
// safe.
#pragma once

#include <array>
#include <span>

#include "models/memory/cache.h"

namespace teesim {

struct SettledPages {
    static constexpr unsigned index_bits = SettledLines::index_bits;
    static constexpr unsigned slots = 1 << index_bits;
    static u32 index(u64 address) { return SettledLines::index(address >> page_shift); }

    SettledPages() { pages.fill(unlisted); }

    // The physical address, or 0.
    u64 find(u64 address) const {
        const u32 slot = index(address);
        if (pages[slot] != (address & ~low_bits(page_shift)))
            return 0;
        if (uses)
            *stamps[slot] = ++*uses;
        return address + offsets[slot];
    }

    void add(u64 address, u64 physical, u64 *stamp) {
        const u32 slot = index(address);
        if (pages[slot] == unlisted)
            listed[listed_count++] = slot;
        pages[slot] = address & ~low_bits(page_shift);
        offsets[slot] = physical - address;
        if (uses)
            stamps[slot] = stamp;
    }

    // A page whose lines differ in their tweaks cannot be settled, but one such line can.
    u64 find_in_line(u64 address) const { return line.holds(address) ? address + line_offset : 0; }
    void add_line(u64 address, u64 physical, unsigned line_shift) {
        line = Range::around(address, line_shift);
        line_offset = physical - address;
    }
    void forget_line() { line.size = 0; }

    void forget(Range page) {
        forget_line();
        if (page.size > page_size)
            clear();
        else if (pages[index(page.base)] == page.base)
            pages[index(page.base)] = forgotten;
    }

    // Every page that leads to the one around this physical address.
    void forget_frame(u64 physical) {
        for (const u16 slot : std::span(listed).first(listed_count))
            if (((pages[slot] + offsets[slot]) ^ physical) < page_size)
                pages[slot] = forgotten;
    }

    void clear() {
        forget_line();
        while (listed_count > 0)
            pages[listed[--listed_count]] = unlisted;
    }

    // Neither equals a page's address, even with the low bits that a misaligned access leaves.
    static constexpr u64 unlisted = 0x800, forgotten = 0x400;

    std::array<u64, slots> pages, offsets{};
    u64 *uses = nullptr; // of a TLB that stamps them: a hit then changes that much
    std::array<u64 *, slots> stamps{};
    std::array<u16, slots> listed{}; // the slots that clear() has to visit
    u32 listed_count = 0;
    Range line{0, 0};
    u64 line_offset = 0;
};

} // namespace teesim

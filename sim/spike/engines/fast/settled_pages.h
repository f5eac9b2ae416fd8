// Virtual pages on which an access is known to hit in the modelled TLB, to be allowed, and to
// change nothing there. It is the fast engine's shortcut, not hardware: forgetting a page is always
// safe.
#pragma once

#include <array>
#include <vector>

#include "models/support/types.h"

namespace teesim {

class SettledPages {
public:
    struct Slot {
        std::array<u64, 2> pages; // for a load or a fetch, and for a store
        u64 offset;               // to the address on the host
        u64 *stamp;               // in the TLB; null unless the slot is listed
    };
    static constexpr u32 slot_count = 1 << 13;
    static u32 index(u64 address) { return address >> page_shift & (slot_count - 1); }

    // `slots` are zeroes, which only in the first slot would stand for a page. `uses` is null
    // unless the TLB stamps them: a hit then changes that much.
    SettledPages(Slot *slots, u64 *uses) : slots(slots), uses(uses) { slots[0].pages = none; }

    // The address on the host, or 0.
    u64 find(u64 address, bool store) const {
        const Slot &slot = slots[index(address)];
        if (slot.pages[store] != page_of(address))
            return 0;
        if (uses)
            *slot.stamp = ++*uses;
        return address + slot.offset;
    }

    void add(u64 address, bool store, u64 host, u64 *stamp) {
        Slot &slot = slots[index(address)];
        if (!slot.stamp)
            listed.push_back(&slot);
        if (slot.offset != host - address || slot.stamp != stamp)
            slot = {none, host - address, stamp};
        slot.pages[store] = page_of(address);
    }

    // A page whose lines differ in their tweaks cannot be settled, but one such line can.
    u64 find_in_line(u64 address, bool store) const {
        return lines[store].bytes.holds(address) ? address + lines[store].offset : 0;
    }
    void add_line(u64 address, bool store, u64 host, unsigned line_shift) {
        lines[store] = {Range::around(address, line_shift), host - address};
    }
    void forget_lines() { lines = {}; }

    void forget(Range page) {
        forget_lines();
        if (page.size > page_size)
            clear();
        else
            slots[index(page.base)].pages = none;
    }

    // Every page that leads to the one around this address on the host.
    void forget_frame(u64 host) {
        for (Slot *slot : listed)
            for (u64 &page : slot->pages)
                if (page + slot->offset == page_of(host))
                    page = no_page;
    }

    void clear() {
        forget_lines();
        for (Slot *slot : listed)
            *slot = {none, 0, nullptr};
        listed.clear();
    }

    Slot *const slots;
    u64 *const uses;

private:
    static u64 page_of(u64 address) { return address & ~low_bits(page_shift); }
    // It equals no page's address, even with the low bits that a misaligned access leaves.
    static constexpr u64 no_page = 0x800;
    static constexpr std::array none{no_page, no_page};

    struct SettledLine {
        Range bytes;
        u64 offset;
    };

    std::vector<Slot *> listed; // for clear() to visit
    std::array<SettledLine, 2> lines{};
};

} // namespace teesim

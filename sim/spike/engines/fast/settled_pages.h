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
        settle(slot, address, store);
    }

    // The TLB's replacement has moved on, so each page's next use counts again.
    void age() {
        forget_lines();
        for (u64 *page : fresh)
            *page |= aged;
        fresh.clear();
    }
    // The stamp of a page that only age() has unsettled, or null. Once its tag has been used again,
    // renew() gives what find() would.
    u64 *find_aged(u64 address, bool store) const {
        const Slot &slot = slots[index(address)];
        return slot.pages[store] == (page_of(address) | aged) ? slot.stamp : nullptr;
    }
    u64 renew(u64 address, bool store) {
        Slot &slot = slots[index(address)];
        settle(slot, address, store);
        return address + slot.offset;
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
        if (page.size == page_size)
            slots[index(page.base)].pages = none;
        else if (listed.size() > most_searched)
            clear();
        else
            forget_if([page](const Slot & /*slot*/, u64 address) { return page.holds(address); });
    }

    // Every page that leads to the one around this address on the host.
    void forget_frame(u64 host) {
        forget_if([host](const Slot &slot, u64 address) {
            return address + slot.offset == page_of(host);
        });
    }

    void clear() {
        forget_lines();
        for (Slot *slot : listed)
            *slot = {none, 0, nullptr};
        listed.clear();
        fresh.clear();
    }

    Slot *const slots;
    u64 *const uses;

private:
    static u64 page_of(u64 address) { return address & ~low_bits(page_shift); }
    // No page's address has these, even with the low bits that a misaligned access leaves.
    static constexpr u64 no_page = 0x800, aged = 0x400;
    static constexpr u64 most_searched = 64; // beyond which it is quicker to start afresh
    static constexpr std::array none{no_page, no_page};

    void settle(Slot &slot, u64 address, bool store) {
        if (fresh.size() == slot_count)
            age();
        *fresh.emplace_back(&slot.pages[store]) = page_of(address);
    }
    template <typename Test> void forget_if(Test test) {
        for (Slot *slot : listed)
            for (u64 &page : slot->pages)
                page = test(*slot, page_of(page)) ? no_page : page;
    }

    struct SettledLine {
        Range bytes;
        u64 offset;
    };

    std::vector<Slot *> listed; // for clear() to visit
    std::vector<u64 *> fresh;   // likewise for age()
    std::array<SettledLine, 2> lines{};
};

} // namespace teesim

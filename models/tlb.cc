#include "models/tlb.h"

#include <algorithm>

namespace teesim {

Tlb::Tlb(unsigned entries, unsigned ways) : ways(ways), sets(entries / ways), slots(entries) {}

TlbEntry *Tlb::set_of(u64 address, unsigned shift) {
    return &slots[(address >> shift & (sets - 1)) * ways];
}

const TlbEntry *Tlb::find(u64 address, AddressSpace space) {
    if (slots.empty())
        return nullptr;
    // Each page size indexes a set of its own, unless there is only one.
    const unsigned last_shift = sets == 1 ? page_shift : top_level_shift;
    for (unsigned shift = page_shift; shift <= last_shift; shift += level_bits) {
        TlbEntry *set = set_of(address, shift);
        for (TlbEntry *entry = set; entry != set + ways; ++entry) {
            if (entry->page.holds(address) && entry->space.same_machine(space) &&
                (entry->space.asid == space.asid || entry->flags & PteGlobal)) {
                use(set, *entry);
                return entry;
            }
        }
    }
    return nullptr;
}

void Tlb::insert(const TlbEntry &entry) {
    if (slots.empty())
        return;
    TlbEntry *set = set_of(entry.page.base, __builtin_ctzll(entry.page.size));
    TlbEntry *end = set + ways;
    TlbEntry *slot = std::find_if(set, end, [](const TlbEntry &way) { return !way.page.size; });
    if (slot != end) {
        occupied.push_back(slot);
    } else {
        slot = std::find_if(set, end - 1, [](const TlbEntry &way) { return !way.used; });
        on_unsettled(slot->page);
    }
    // Software that forgot a fence can leave smaller pages inside a new superpage.
    if (entry.page.size > page_size)
        on_unsettled(entry.page);
    *slot = entry;
    slot->used = false;
    use(set, *slot);
}

void Tlb::use(TlbEntry *set, TlbEntry &entry) {
    if (entry.used)
        return;
    entry.used = true;
    if (!std::all_of(set, set + ways, [](const TlbEntry &way) { return way.used; }))
        return;
    for (TlbEntry *other = set; other != set + ways; ++other) {
        if (other != &entry) {
            other->used = false;
            on_unsettled(other->page);
        }
    }
}

void Tlb::fence(const Fence &fence) {
    const auto drop_if_fenced = [&](TlbEntry *entry) {
        if (!entry->space.same_machine(fence.machine) ||
            (fence.address && !entry->fenced_by.holds(*fence.address)) ||
            (fence.asid && (entry->space.asid != *fence.asid || entry->flags & PteGlobal)))
            return false;
        on_unsettled(entry->page);
        *entry = {};
        return true;
    };
    occupied.erase(std::remove_if(occupied.begin(), occupied.end(), drop_if_fenced),
                   occupied.end());
}

} // namespace teesim

#include "models/mmu/walker.h"

namespace teesim {

namespace {

constexpr unsigned ppn_bits = 44, type_shift = 10 + ppn_bits;
constexpr unsigned guest_root_bits = level_bits + 2;
constexpr u8 leaf_flags = PteRead | PteWrite | PteExecute;

bool is_well_formed(u64 pte, u64 target, unsigned shift) {
    if (!(pte & PteValid) || pte >> type_shift)
        return false;
    if (pte & leaf_flags)
        return (pte & (PteRead | PteWrite)) != PteWrite && !(target & low_bits(shift));
    return !(pte & (PteUser | PteAccessed | PteDirty)) && shift > page_shift;
}

// For a stage that is off: larger than any page of the other.
TlbEntry untranslated(u64 address) {
    TlbEntry entry;
    entry.page = entry.fenced_by = Range::around(address, 63);
    entry.frame = entry.page.base;
    return entry;
}

} // namespace

Walker::Walker(const Settings &settings, const ProtectionStack &protection, Clock &clock,
               TimeRead time_read, ReadWord read_word)
    : clock(clock), time_read(std::move(time_read)), protection(protection),
      read_word(std::move(read_word)), level_cycles(settings.walker.cycles),
      cache_entries(settings.walker.cache_entries),
      type_bits(protection.has_tweaks() ? low_bits(3) << type_shift : 0),
      walk_ends(settings.walker.requests) {}

TlbEntry Walker::walk(const Context &context, u64 address) {
    ++walks;
    u64 &busy_until = *std::ranges::min_element(walk_ends);
    clock.stall_until(Stall::Tlb, busy_until);
    const auto locate = [&](u64 slot) { return locate_guest_entry(context.hgatp, slot); };
    TlbEntry entry = mode_of(context.satp) ? descend(context.satp, address, level_bits, locate)
                                           : untranslated(address);
    entry.space = context.space();
    if (entry.failure == Fault::None && mode_of(context.hgatp)) {
        const u64 guest_address = entry.frame + (address - entry.page.base);
        const TlbEntry second = walk_second_stage(context.hgatp, guest_address);
        entry.guest_frame = entry.frame;
        entry.narrow_to(address, __builtin_ctzll(std::min(entry.page.size, second.page.size)));
        entry.frame = second.frame + (entry.guest_frame - second.page.base);
        entry.guest_flags = second.flags;
        entry.guest_failure = second.failure;
    }
    busy_until = clock.now();
    return entry;
}

template <typename Locate>
TlbEntry Walker::descend(u64 root, u64 address, unsigned root_bits, Locate locate) {
    TlbEntry entry;
    u64 table = (root & low_bits(ppn_bits)) << page_shift;
    for (unsigned shift = top_shift_of(root), bits = root_bits;;
         shift -= level_bits, bits = level_bits) {
        entry.page = entry.fenced_by = Range::around(address, shift);
        const Translation slot = locate(table + (address >> shift & low_bits(bits)) * 8);
        if (slot.fault != Fault::None) {
            entry.failure = slot.fault;
            entry.guest_frame = slot.address;
            return entry;
        }
        // Page tables have to lie in normal memory.
        if (protection.tags && !protection.tags->of(slot.address).normal()) {
            entry.failure = Fault::Authentication;
            return entry;
        }
        const std::optional<u64> pte = read_entry(slot.address);
        table = (pte.value_or(0) >> 10 & low_bits(ppn_bits)) << page_shift;
        if (!pte || !is_well_formed(*pte & leaf_flags ? *pte & ~type_bits : *pte, table, shift)) {
            entry.failure = pte ? Fault::Page : Fault::Access;
            return entry;
        }
        if (*pte & leaf_flags) {
            entry.frame = table;
            entry.flags = *pte;
            entry.type = *pte >> type_shift;
            return entry;
        }
    }
}

TlbEntry Walker::walk_second_stage(u64 hgatp, u64 address) {
    TlbEntry entry = untranslated(address);
    entry.failure = Fault::Page;
    if (address >> (top_shift_of(hgatp) + guest_root_bits) == 0)
        entry = descend(hgatp, address, guest_root_bits,
                        [](u64 slot) { return Translation{Fault::None, slot}; });
    if (entry.failure == Fault::Page)
        entry.failure = Fault::GuestPage;
    return entry;
}

Translation Walker::locate_guest_entry(u64 hgatp, u64 address) {
    if (!mode_of(hgatp))
        return {Fault::None, address};
    constexpr u8 needed = PteRead | PteUser | PteAccessed;
    const TlbEntry entry = walk_second_stage(hgatp, address);
    if (is_of_memory(entry.failure))
        return {entry.failure};
    if ((entry.flags & needed) != needed)
        return {Fault::GuestTable, address};
    return {Fault::None, entry.frame + (address - entry.page.base)};
}

// As in Rocket, a hit in the walk cache skips both the read and its check.
[[gnu::always_inline]] inline std::optional<u64> Walker::read_entry(u64 address) {
    const auto held = std::ranges::find(cache, address, &Pointer::address);
    if (held != cache.end()) {
        ++cache_hits;
        clock.stall(Stall::Tlb, 1);
        std::rotate(cache.begin(), held, held + 1);
        return cache.front().pte;
    }
    const Range slot{address, 8};
    const bool readable = protection.checks().rights(slot, Privilege::Supervisor) &
                          ask_refill_hook(address).rights & right_to(Access::Load);
    const std::optional<u64> pte = readable ? read_word(address) : std::nullopt;
    if (!pte)
        return std::nullopt;
    ++reads;
    clock.stall(Stall::Tlb, level_cycles + time_read(slot));
    if (cache_entries && !(*pte & leaf_flags) && is_well_formed(*pte, 0, top_level_shift)) {
        cache.resize(std::min<u64>(cache.size(), cache_entries - 1));
        cache.insert(cache.begin(), {address, *pte});
    }
    return pte;
}

u64 Walker::read(u64 address) {
    const Range slot = Range::around(address, 3);
    const std::optional<u64> word = read_word(slot.base);
    stall(level_cycles + (word ? time_read(slot) : 0));
    return word.value_or(0);
}

void Walker::report(Counters &counters) const {
    counters["walker.walks"] += walks;
    counters["walker.reads"] += reads;
    counters["walker.cache_hits"] += cache_hits;
}

} // namespace teesim

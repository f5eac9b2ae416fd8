#include "models/mmu.h"

#include <algorithm>

namespace teesim {

namespace {

constexpr unsigned ppn_bits = 44;
constexpr unsigned virtual_bits = 39;

Rights common_rights(const std::vector<const Mechanism *> &mechanisms, Range bytes,
                     Privilege privilege) {
    Rights rights = all_rights;
    for (const Mechanism *mechanism : mechanisms)
        rights &= mechanism->rights(bytes, privilege);
    return rights;
}

bool all_uniform(const std::vector<const Mechanism *> &mechanisms, Range page) {
    return std::all_of(mechanisms.begin(), mechanisms.end(),
                       [page](const Mechanism *mechanism) { return mechanism->uniform(page); });
}

Translation check(const std::vector<const Mechanism *> &mechanisms, Range bytes,
                  Privilege privilege, Access access) {
    if (!(common_rights(mechanisms, bytes, privilege) & right_to(access)))
        return {Fault::Access};
    return {Fault::None, bytes.base,
            all_uniform(mechanisms, Range::around(bytes.base, page_shift))};
}

// The walker never sets A or D, so an access that would need to faults.
bool leaf_allows(u8 flags, const Context &context, Access access) {
    const bool supervisor = context.privilege == Privilege::Supervisor;
    if (flags & PteUser ? supervisor && (access == Access::Fetch || !context.sum) : !supervisor)
        return false;
    if (!(flags & PteAccessed))
        return false;
    if (access == Access::Load)
        return flags & PteRead || (context.mxr && flags & PteExecute);
    return access == Access::Fetch ? flags & PteExecute : flags & PteWrite && flags & PteDirty;
}

bool canonical(u64 address) {
    const i64 top = static_cast<i64>(address) >> (virtual_bits - 1);
    return top == 0 || top == -1;
}

} // namespace

Mmu::Mmu(const Settings &settings, Clock &clock, FirstLevel &l1d, ReadWord read_word)
    : itlb(settings.number("itlb.entries"), settings.number("itlb.entries")),
      dtlb(settings.number("dtlb.entries"), settings.number("dtlb.entries")),
      l2tlb(settings.number("l2tlb.entries"), settings.number("l2tlb.ways")), clock(clock),
      l1d(l1d), read_word(std::move(read_word)), has_asids(settings.flag("tlb.asids")),
      l1_superpages(settings.flag("tlb.superpages")),
      l2_superpages(settings.flag("l2tlb.superpages")),
      l2_verdicts(settings.flag("l2tlb.verdicts")),
      l2_cycles(settings.number("l2tlb.entries") ? settings.number("l2tlb.cycles") : 0),
      level_cycles(settings.number("walker.cycles")) {}

void Mmu::attach(const Mechanism &mechanism) {
    all.push_back(&mechanism);
    (mechanism.cached_in_tlb() ? cached : uncached).push_back(&mechanism);
}

Translation Mmu::translate(const Context &context, Range bytes, Access access) {
    if (!context.paged())
        return check(all, bytes, context.privilege, access);
    if (!canonical(bytes.base))
        return {Fault::Page};

    Tlb &tlb = access == Access::Fetch ? itlb : dtlb;
    const TlbEntry *entry = tlb.find(bytes.base, context.space());
    if (!entry) {
        ++(access == Access::Fetch ? itlb_misses : dtlb_misses);
        tlb.insert(refill(context, bytes.base));
        entry = tlb.find(bytes.base, context.space());
    }
    if (entry->failure != Fault::None)
        return {entry->failure};
    if (!leaf_allows(entry->flags, context, access))
        return {Fault::Page};
    if (entry->rights && !(*entry->rights & right_to(access)))
        return {Fault::Access};
    const Range physical{entry->frame + (bytes.base - entry->page.base), bytes.size};
    return check(entry->rights ? uncached : all, physical, context.privilege, access);
}

TlbEntry Mmu::refill(const Context &context, u64 address) {
    clock.stall(Stall::Tlb, l2_cycles);
    const TlbEntry *held = l2tlb.find(address, context.space());
    TlbEntry entry = held ? *held : walk(context, address);
    if (entry.failure != Fault::None)
        return entry;

    if (l2_verdicts)
        cache_verdict(entry, address);
    const bool small_leaf = entry.fenced_by.size == page_size;
    if (!held && (small_leaf || l2_superpages))
        l2tlb.insert(entry);
    if (!l1_superpages)
        entry.narrow_to(address);
    cache_verdict(entry, address);
    return entry;
}

// Follows Rocket: a superpage that is not covered evenly is held as 4 KiB pieces, which any fence
// in the same GiB drops. An uneven 4 KiB page gets no verdict, and is checked at every access.
void Mmu::cache_verdict(TlbEntry &entry, u64 address) {
    if (entry.rights || cached.empty())
        return;
    if (entry.page.size > page_size && !all_uniform(cached, {entry.frame, entry.page.size})) {
        entry.narrow_to(address);
        entry.fenced_by = Range::around(address, top_level_shift);
        ++splits;
    }
    const Range frame{entry.frame, entry.page.size};
    if (all_uniform(cached, frame))
        entry.rights = common_rights(cached, frame, Privilege::Supervisor);
}

TlbEntry Mmu::walk(const Context &context, u64 address) {
    ++walks;
    TlbEntry entry;
    entry.space = context.space();
    u64 table = (context.satp & low_bits(ppn_bits)) << page_shift;
    for (unsigned shift = top_level_shift;; shift -= level_bits) {
        entry.page = entry.fenced_by = Range::around(address, shift);
        const Range slot{table + (address >> shift & low_bits(level_bits)) * 8, 8};
        const bool readable =
            common_rights(all, slot, Privilege::Supervisor) & right_to(Access::Load);
        const std::optional<u64> pte = readable ? read_word(slot.base) : std::nullopt;
        if (!pte) {
            entry.failure = Fault::Access;
            return entry;
        }
        ++walker_reads;
        clock.stall(Stall::Tlb, level_cycles + l1d.access(slot, false));

        const u8 flags = *pte;
        const u64 target = (*pte >> 10 & low_bits(ppn_bits)) << page_shift;
        const bool leaf = flags & (PteRead | PteWrite | PteExecute);
        const bool malformed =
            leaf ? (flags & (PteRead | PteWrite)) == PteWrite || target & low_bits(shift)
                 : flags & (PteUser | PteAccessed | PteDirty) || shift == page_shift;
        if (!(flags & PteValid) || malformed || *pte >> (10 + ppn_bits)) {
            entry.failure = Fault::Page;
            return entry;
        }
        if (leaf) {
            entry.frame = target;
            entry.flags = flags;
            return entry;
        }
        table = target;
    }
}

void Mmu::fence(Fence fence) {
    ++fences;
    if (fence.asid && !has_asids)
        fence.asid = 0;
    for (Tlb *tlb : {&itlb, &dtlb, &l2tlb})
        tlb->fence(fence);
}

void Mmu::report(Counters &counters) const {
    counters["itlb.misses"] += itlb_misses;
    counters["dtlb.misses"] += dtlb_misses;
    counters["tlb.fences"] += fences;
    counters["tlb.splits"] += splits;
    counters["walker.walks"] += walks;
    counters["walker.reads"] += walker_reads;
}

} // namespace teesim

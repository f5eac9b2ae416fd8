#include "models/mmu/mmu.h"

namespace teesim {

namespace {

Tlb first_level(const Settings &settings, const FirstTlbSettings &own) {
    const unsigned entries = own.entries;
    return {entries, entries, static_cast<unsigned>(settings.tlb.sector_pages),
            static_cast<unsigned>(own.superpage_entries), settings.tlb.special_entry};
}

Rights needed_for(const Context &context, Access access) {
    return right_to(access) | (context.reads_code ? right_to(Access::Fetch) : 0);
}

Translation check(const Mechanisms &mechanisms, const Context &context, Range bytes,
                  Access access) {
    if (needed_for(context, access) & ~mechanisms.rights(bytes, context.privilege))
        return {Fault::Access};
    return {Fault::None, bytes.base, mechanisms.uniform(Range::around(bytes.base, page_shift))};
}

// The walker never sets A or D, so an access that would need to faults.
bool leaf_allows(u8 flags, Access access, bool reads_code, bool mxr) {
    if (!(flags & PteAccessed))
        return false;
    if (access == Access::Fetch || reads_code)
        return flags & PteExecute;
    if (access == Access::Load)
        return flags & PteRead || (mxr && flags & PteExecute);
    return flags & PteWrite && flags & PteDirty;
}

bool first_stage_allows(u8 flags, const Context &context, Access access) {
    const bool supervisor = context.privilege == Privilege::Supervisor;
    if (flags & PteUser ? supervisor && (access == Access::Fetch || !context.sum) : !supervisor)
        return false;
    return leaf_allows(flags, access, context.reads_code, context.mxr);
}

bool second_stage_allows(u8 flags, const Context &context, Access access) {
    return flags & PteUser && leaf_allows(flags, access, context.reads_code, context.guest_mxr);
}

bool canonical(u64 address, u64 satp) {
    const i64 top = static_cast<i64>(address) >> (top_shift_of(satp) + level_bits - 1);
    return top == 0 || top == -1;
}

bool failed(const TlbEntry &entry) {
    return entry.failure != Fault::None || entry.guest_failure != Fault::None;
}

} // namespace

Mmu::Mmu(const Settings &settings, const ProtectionStack &protection, Clock &clock,
         Walker::TimeRead time_read, ReadWord read_word)
    : itlb(first_level(settings, settings.itlb)), dtlb(first_level(settings, settings.dtlb)),
      l2tlb(settings.l2tlb.entries, settings.l2tlb.ways), clock(clock), protection(protection),
      walker(settings, protection, clock, std::move(time_read), std::move(read_word)),
      has_asids(settings.tlb.asids), keeps_failures(settings.tlb.failures),
      l1_superpages(settings.tlb.superpages), l2_superpages(settings.l2tlb.superpages),
      fetch_verdicts(settings.itlb.verdicts), superpage_verdicts(settings.tlb.superpage_verdicts),
      l2_verdicts(settings.l2tlb.verdicts), has_special(settings.tlb.special_entry),
      fetch_miss_cycles(settings.itlb.miss_cycles), data_miss_cycles(settings.dtlb.miss_cycles),
      l2_cycles(settings.l2tlb.entries ? settings.l2tlb.cycles : 0) {
    itlb.choose_policy(settings, settings.itlb);
    dtlb.choose_policy(settings, settings.dtlb);
    l2tlb.choose_policy(settings, settings.l2tlb);
}

Translation Mmu::check_unpaged(const Context &context, Range bytes, Access access) {
    if (protection.refill_hook() && context.privilege != Privilege::Machine) {
        const auto [grant, fresh] = unpaged_grants.try_emplace(bytes.base >> page_shift);
        if (fresh)
            grant->second = walker.ask_refill_hook(bytes.base).rights;
        if (needed_for(context, access) & ~grant->second)
            return {Fault::Access};
    }
    return check(protection.checks(), context, bytes, access);
}

Translation Mmu::check_in_place_of_paging(const Context &context, Range bytes, Access access) {
    const Mechanism &spmp = *protection.in_place_of_paging();
    if (needed_for(context, access) & ~spmp.rights(bytes, context.privilege))
        return {Fault::Page};
    Translation result = check_unpaged(context, bytes, access);
    result.whole_page &= spmp.uniform(Range::around(bytes.base, page_shift));
    return result;
}

Translation Mmu::translate(const Context &context, Range bytes, Access access) {
    if (!context.paged())
        return protection.in_place_of_paging() && !context.virtualised
                   ? check_in_place_of_paging(context, bytes, access)
                   : check_unpaged(context, bytes, access);
    if (mode_of(context.satp) && !canonical(bytes.base, context.satp))
        return {Fault::Page};

    Tlb &tlb = access == Access::Fetch ? itlb : dtlb;
    if (const TlbEntry *entry = tlb.find(bytes.base, context.space())) {
        await(*entry);
        return observe(decide(*entry, context, bytes, access), *entry, context, access, true);
    }
    ++(access == Access::Fetch ? itlb_misses : dtlb_misses);
    TlbEntry entry = refill(context, bytes.base, access);
    clock.stall(Stall::Tlb, access == Access::Fetch ? fetch_miss_cycles : data_miss_cycles);
    latest_ready = entry.ready = clock.now();
    if (!failed(entry) || (keeps_failures && !context.virtualised))
        tlb.insert(entry);
    return observe(decide(entry, context, bytes, access), entry, context, access, kept_in_l2);
}

void Mmu::await(const TlbEntry &entry) {
    if (awaits_refills)
        clock.stall_until(Stall::Tlb, latest_ready = entry.ready);
}

Translation Mmu::observe(Translation result, const TlbEntry &entry, const Context &context,
                         Access access, bool kept) const {
    if (on_allowed && result.fault == Fault::None) [[unlikely]] {
        const VerdictSource held = kept ? VerdictSource::Kept : VerdictSource::AtRefill;
        on_allowed(context, access, result.address, entry.rights ? held : VerdictSource::EveryTime);
    }
    return result;
}

Translation Mmu::decide(const TlbEntry &entry, const Context &context, Range bytes,
                        Access access) const {
    const u64 offset = bytes.base - entry.page.base;
    if (entry.failure != Fault::None)
        return {entry.failure, entry.guest_frame};
    if (mode_of(context.satp) && !first_stage_allows(entry.flags, context, access))
        return {Fault::Page};
    if (is_of_memory(entry.guest_failure))
        return {entry.guest_failure};
    if (mode_of(context.hgatp) && !second_stage_allows(entry.guest_flags, context, access))
        return {Fault::GuestPage, entry.guest_frame + offset};
    if (needed_for(context, access) & ~entry.rights.value_or(entry.granted))
        return {Fault::Access};
    Translation result =
        check(checks_after(entry), context, {entry.frame + offset, bytes.size}, access);
    result.flags = entry.flags;
    result.type = entry.type;
    return result;
}

TlbEntry Mmu::refill(const Context &context, u64 address, Access access) {
    clock.stall(Stall::Tlb, l2_cycles);
    const TlbEntry *held = l2tlb.find(address, context.space());
    TlbEntry entry = held ? *held : walker.walk(context, address);
    await(entry);
    entry.ready = clock.now();
    kept_in_l2 = held && held->rights;
    if (failed(entry))
        return entry;

    const bool small_leaf = entry.page.size == page_size;
    if (l2_verdicts)
        cache_verdict(entry, address);
    if (!held && (small_leaf || l2_superpages))
        l2tlb.insert(entry);
    if (!l1_superpages)
        entry.narrow_to(address);
    if (access != Access::Fetch || fetch_verdicts)
        cache_verdict(entry, address);
    else
        entry.rights.reset();
    if (protection.refill_hook())
        keep_grant(entry, address);
    return entry;
}

void Mmu::keep_grant(TlbEntry &entry, u64 address) {
    const Grant grant = walker.ask_refill_hook(entry.frame + (address - entry.page.base));
    if (grant.shift < static_cast<unsigned>(__builtin_ctzll(entry.page.size)))
        split(entry, address);
    entry.granted = grant.rights;
    if (entry.rights)
        *entry.rights &= grant.rights;
}

// Follows Rocket at a grain of 4 KiB: a superpage that is not covered evenly is held as 4 KiB
// pieces, which any fence in the same GiB drops.
void Mmu::split(TlbEntry &entry, u64 address) {
    entry.narrow_to(address);
    if (entry.fenced_by.size >> top_level_shift == 0)
        entry.fenced_by = Range::around(address, top_level_shift);
    ++splits;
}

// An uneven 4 KiB page gets no verdict, and is checked at every access.
void Mmu::cache_verdict(TlbEntry &entry, u64 address) {
    const Mechanisms &cached = protection.cached_checks();
    const bool superpage = entry.page.size > page_size;
    if (entry.rights || cached.empty() || (superpage && !superpage_verdicts))
        return;
    if (superpage && !has_special && !cached.uniform({entry.frame, entry.page.size}))
        split(entry, address);
    const Range frame{entry.frame, entry.page.size};
    entry.uneven = !cached.uniform(frame);
    if (!entry.uneven)
        entry.rights = cached.rights(frame, Privilege::Supervisor);
}

void Mmu::fence(Fence fence) {
    ++fences;
    if (!has_asids) {
        fence.machine.vmid = 0;
        if (fence.asid)
            fence.asid = 0;
    }
    for (Tlb *tlb : {&itlb, &dtlb, &l2tlb})
        tlb->fence(fence);
    if (!fence.address)
        walker.empty_cache();
    if (protection.refill_hook()) {
        unpaged_grants.clear();
        protection.refill_hook()->fence();
    }
}

void Mmu::report(Counters &counters) const {
    counters["itlb.misses"] += itlb_misses;
    counters["dtlb.misses"] += dtlb_misses;
    counters["tlb.fences"] += fences;
    counters["tlb.splits"] += splits;
    walker.report(counters);
}

} // namespace teesim

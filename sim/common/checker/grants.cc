#include "sim/common/checker/grants.h"

#include "sim/common/checker/registers.h"

namespace teesim {

namespace {

// The most that a leaf can allow. A supervisor may set MXR, and so read what it can run.
Rights leaf_rights(u8 flags) {
    return (flags & (PteRead | PteExecute) ? right_to(Access::Load) : 0) |
           (flags & PteWrite ? right_to(Access::Store) : 0) |
           (flags & PteExecute ? right_to(Access::Fetch) : 0);
}

// What the entry itself allows. A verdict that it keeps is taken as it is.
Rights held_rights(const TlbEntry &entry) {
    const bool first_stage = entry.space.modes >> 4, second_stage = entry.space.modes & 15;
    return (first_stage ? leaf_rights(entry.flags) : all_rights) &
           (second_stage ? leaf_rights(entry.guest_flags) : all_rights) &
           entry.rights.value_or(entry.granted);
}

// The rest of the hardware is asked, as it would be at an access, so a mere translation grants
// nothing that PMP still refuses.
std::optional<Ownership::Trespass> foreign_reach(const HartView &hart, const TlbEntry &entry,
                                                 Range frames, Domain domain,
                                                 Ownership &ownership) {
    const Rights held = held_rights(entry);
    if (!ownership.trespass(domain, frames, held))
        return std::nullopt;
    const Mechanisms &checks = hart.mmu.checks_after(entry);
    if (frames.size == page_size || checks.uniform(frames)) {
        Rights live = checks.rights(frames, Privilege::User);
        if (!stays_in_user_mode(hart))
            live |= checks.rights(frames, Privilege::Supervisor);
        return ownership.trespass(domain, frames, held & live);
    }
    const u64 half = frames.size / 2;
    const auto low = foreign_reach(hart, entry, {frames.base, half}, domain, ownership);
    return low ? low : foreign_reach(hart, entry, {frames.base + half, half}, domain, ownership);
}

// A supervisor can take any ASID that it likes, but a guest cannot leave its VMID.
bool can_serve(const TlbEntry &entry, const Context &context) {
    return entry.failure == Fault::None && entry.guest_failure == Fault::None &&
           (!context.virtualised || entry.space.same_machine(context.space()));
}

// Under a monitor in HS-mode, a domain that is no guest has only user mode's own pages.
bool is_out_of_reach(const TlbEntry &entry, const HartView &hart) {
    return hart.has_hypervisor() && !hart.fetch_context().virtualised &&
           (entry.space.virtualised || !(entry.flags & PteUser));
}

} // namespace

std::optional<HeldEntry> entry_behind(const Mmu &mmu, const Context &context, Access access,
                                      u64 address, u64 physical) {
    std::optional<HeldEntry> found;
    const bool fetch = access == Access::Fetch;
    (fetch ? mmu.itlb : mmu.dtlb).inspect([&](const TlbEntry &entry) {
        if (context.paged() && can_serve(entry, context) && entry.page.holds(address) &&
            entry.frame + (address - entry.page.base) == physical)
            found = {fetch ? "itlb" : "dtlb", entry};
    });
    return found;
}

std::optional<Violation> find_foreign_grant(const HartView &hart, Domain domain,
                                            Ownership &ownership) {
    const Mmu &mmu = hart.mmu;
    const Context context = hart.fetch_context();
    std::optional<Violation> found;
    const auto judge = [&](const char *tlb, const TlbEntry &entry) {
        if (found || !can_serve(entry, context) || is_out_of_reach(entry, hart))
            return;
        const Range frames{entry.frame, entry.page.size};
        if (const auto reach = foreign_reach(hart, entry, frames, domain, ownership))
            found = {reach->share ? "excess" : "grant",
                     domain,
                     reach->owner,
                     reach->address,
                     "",
                     HeldEntry{tlb, entry},
                     reach->rights,
                     reach->share};
    };
    const auto search = [&](const char *name, const Tlb &tlb) {
        tlb.inspect([&](const TlbEntry &entry) { judge(name, entry); });
    };
    search("dtlb", mmu.dtlb);
    search("itlb", mmu.itlb);
    if (!hart.protection.refill_hook()) // which has its say on the way up from there
        search("l2tlb", mmu.l2tlb);
    for (const auto &[page, rights] : mmu.unpaged_grants) {
        TlbEntry entry;
        entry.page = {entry.frame = page << page_shift, page_size};
        entry.granted = rights;
        judge("unpaged", entry);
    }
    return found;
}

} // namespace teesim

#include "sim/spike/checker/grants.h"

namespace teesim {

namespace {

// A verdict that the entry keeps is taken as it is. The rest of the hardware is asked, as it would
// be at an access, so a mere translation grants nothing that PMP still refuses.
std::optional<Ledger::Run> foreign_reach(const Mmu &mmu, const TlbEntry &entry, Range frames,
                                         Domain domain, Ownership &ownership) {
    const std::optional<Ledger::Run> foreign = ownership.foreign_part(domain, frames);
    if (!foreign)
        return std::nullopt;
    const Mechanisms &checks = mmu.checks_after(entry);
    if (frames.size == page_size || checks.uniform(frames)) {
        const Rights rights = checks.rights(frames, Privilege::Supervisor);
        return rights & entry.rights.value_or(entry.granted) ? foreign : std::nullopt;
    }
    const u64 half = frames.size / 2;
    const auto low = foreign_reach(mmu, entry, {frames.base, half}, domain, ownership);
    return low ? low : foreign_reach(mmu, entry, {frames.base + half, half}, domain, ownership);
}

// A supervisor can take any ASID that it likes, but a guest cannot leave its VMID.
bool can_serve(const TlbEntry &entry, const Context &context) {
    return entry.failure == Fault::None && entry.guest_failure == Fault::None &&
           (!context.virtualised || entry.space.same_machine(context.space()));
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

std::optional<Violation> find_foreign_grant(const Hart &hart, Domain domain, Ownership &ownership) {
    const Mmu &mmu = hart.mmu;
    std::optional<Violation> found;
    const auto judge = [&](const char *tlb, const TlbEntry &entry) {
        if (found || !can_serve(entry, hart.fetch_context))
            return;
        const Range frames{entry.frame, entry.page.size};
        if (const auto run = foreign_reach(mmu, entry, frames, domain, ownership))
            found = {"grant", domain, run->owner, run->range.base, "", HeldEntry{tlb, entry}};
    };
    const auto search = [&](const char *name, const Tlb &tlb) {
        tlb.inspect([&](const TlbEntry &entry) { judge(name, entry); });
    };
    search("dtlb", mmu.dtlb);
    search("itlb", mmu.itlb);
    if (!hart.mechanism) // whose refill hook has its say on the way up from there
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

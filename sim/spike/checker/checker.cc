#include "sim/spike/checker/checker.h"

#include "sim/spike/checker/grants.h"
#include "sim/spike/harts.h"

namespace teesim {

namespace {

constexpr unsigned mark_length = 4;
constexpr unsigned share_rights_shift = 16;

Range marked_span(const Hart &hart) {
    return {hart.core.x[a0], std::min(hart.core.x[a1], ~hart.core.x[a0])};
}

Ownership::Site site_of_mark(const Hart &hart) { return {hart.id, hart.core.pc - mark_length}; }

} // namespace

Checker::Checker(const Settings &settings, const Ram &ram, Harts &harts)
    : harts(harts), wanted(settings.checker), ownership(ram, harts.slots.size()),
      watches(harts.slots.size()) {}

Domain Checker::domain_numbered(u64 id) const {
    const auto earlier = ended.find(id);
    return {static_cast<u32>(id), earlier == ended.end() ? 0 : earlier->second};
}

void Checker::note_mark(Hart &hart, i32 kind) {
    const u64 *x = hart.core.x;
    const bool names_enclave = x[a0] != MARK_HOST && x[a0] <= MARK_MAX_ENCLAVE;
    if (!wanted)
        return;
    if (kind == MARK_PHASE && x[a1] == PHASE_DONE && names_enclave) {
        ownership.end_shares(domain_numbered(x[a0]));
        ++ended[x[a0]];
        refresh_harts();
    } else if (kind == MARK_DOMAIN && x[a0] <= MARK_MONITOR) {
        watches[hart.id].domain = domain_numbered(x[a0]);
        hart.forget_verdicts();
    } else if (kind == MARK_UNPROTECTED) {
        wanted = false;
        refresh_harts();
    } else if (kind == MARK_TWEAKED) {
        tweaked = hart.protection.has_tweaks();
    } else if (kind == MARK_OWNER || kind == MARK_OFFER || kind == MARK_FREE_MEMORY) {
        note_memory_mark(hart, kind);
    } else if (kind == MARK_LOAN) {
        note_share(hart);
    }
}

void Checker::note_memory_mark(const Hart &hart, i32 kind) {
    const u64 *x = hart.core.x;
    const Range span = marked_span(hart);
    if (!span.size || x[a2] > MARK_NOBODY)
        return;
    const Ownership::Site site = site_of_mark(hart);
    const Domain named = domain_numbered(x[a2]);
    if (kind == MARK_OWNER)
        report(ownership.assign(site, span, named));
    else if (kind == MARK_OFFER)
        report(ownership.offer(site, span, named));
    else
        ownership.declare_free(span, named == domains::host);
    knows_owners = true;
    refresh_harts();
}

void Checker::note_share(const Hart &hart) {
    const Range span = marked_span(hart);
    const u64 grantee = hart.core.x[a2] & low_bits(share_rights_shift);
    const u64 terms = hart.core.x[a2] >> share_rights_shift;
    const Rights rights = terms & all_rights;
    if (!span.size || grantee > MARK_MAX_ENCLAVE)
        return;
    report(ownership.grant_share(site_of_mark(hart), {domain_numbered(grantee), rights, span},
                                 terms & LOAN_JOINT));
    refresh_harts();
}

void Checker::refresh_harts() {
    for (HartSlot &slot : harts.slots) {
        slot.hart.checker = active() ? this : nullptr;
        slot.hart.forget_verdicts();
    }
}

void Checker::note_trap(const Hart &hart) {
    Watch &watch = watches[hart.id];
    watch.left.domain = watch.domain;
    watch.left.read(hart.core);
}

void Checker::note_return(Hart &hart) {
    Watch &watch = watches[hart.id];
    const bool revoked = ownership.has_revoked(hart.id);
    const bool switched = watch.left.domain != watch.domain;
    report(ownership.end_visit(hart.id));
    if (revoked) {
        refresh_harts();
        for (const HartSlot &slot : harts.slots)
            inspect_tlbs(slot.hart);
    } else if (switched || watch.tlb_suspect) {
        inspect_tlbs(hart);
    }
    if (switched)
        report(hart, registers.note_switch(watch.left, watch.domain, hart));
}

// A hart in the monitor may yet fence before it returns.
void Checker::inspect_tlbs(const Hart &hart) {
    Watch &watch = watches[hart.id];
    watch.tlb_suspect = hart.in_monitor();
    if (!watch.tlb_suspect && !tweaked)
        report(hart, find_foreign_grant(hart, watch.domain, ownership));
}

bool Checker::allows(const Hart &hart, Access access, Range physical) {
    return !ownership.trespass(watches[hart.id].domain, physical, right_to(access));
}

void Checker::note_trespass(Hart &hart, const Context &context, Access access, u64 address,
                            Range physical) {
    constexpr std::array names{"load", "store", "fetch"};
    const Domain domain = watches[hart.id].domain;
    if (const auto found = ownership.trespass(domain, physical, right_to(access)))
        report(hart, Violation{"access", domain, found->owner, found->address,
                               names[static_cast<u8>(access)],
                               entry_behind(hart.mmu, context, access, address, physical.base),
                               found->rights, found->share});
}

void Checker::report(const Hart &hart, std::optional<Violation> found) {
    if (found) {
        found->hart = hart.id;
        found->pc = hart.core.pc;
        report(std::move(found));
    }
}

void Checker::report(std::optional<Violation> found) {
    if (found && !violation) {
        violation = std::move(found);
        harts.current->hart.interrupt_engine();
    }
}

} // namespace teesim

#include "sim/common/checker/checker.h"

#include "sim/common/checker/grants.h"

namespace teesim {

namespace {

constexpr unsigned share_rights_shift = 16;

Range marked_span(const Mark &mark) { return {mark.first, std::min(mark.second, ~mark.first)}; }

Json tlb_entry(const HeldEntry &held) {
    const TlbEntry &entry = held.entry;
    return object({{"tlb", word(held.tlb)},
                   {"page", json(entry.page.base)},
                   {"size", json(entry.page.size)},
                   {"frame", json(entry.frame)},
                   {"rights", entry.rights ? json(*entry.rights) : "null"}});
}

} // namespace

Checker::Checker(const Settings &settings, GuestMemory ram)
    : wanted(settings.checker), ownership(std::move(ram), settings.harts), watches(settings.harts) {
}

Domain Checker::domain_numbered(u64 id) const {
    const auto earlier = ended.find(id);
    return {static_cast<u32>(id), earlier == ended.end() ? 0 : earlier->second};
}

void Checker::note_mark(unsigned hart, const Mark &mark) {
    const i32 kind = mark.kind;
    const bool names_enclave = mark.first != MARK_HOST && mark.first <= MARK_MAX_ENCLAVE;
    if (!wanted)
        return;
    if (kind == MARK_PHASE && mark.second == PHASE_DONE && names_enclave) {
        ownership.end_shares(domain_numbered(mark.first));
        ++ended[mark.first];
        refresh_harts();
    } else if (mark.changes_domain()) {
        watches[hart].domain = domain_numbered(mark.first);
        harts[hart]->reconsider();
    } else if (kind == MARK_UNPROTECTED) {
        wanted = false;
        refresh_harts();
    } else if (kind == MARK_TWEAKED) {
        tweaked = harts[hart]->protection.has_tweaks();
    } else if (kind == MARK_OWNER || kind == MARK_OFFER || kind == MARK_FREE_MEMORY) {
        note_memory_mark(hart, mark);
    } else if (kind == MARK_LOAN) {
        note_share(hart, mark);
    }
}

void Checker::note_memory_mark(unsigned hart, const Mark &mark) {
    const Range span = marked_span(mark);
    if (!span.size || mark.third > MARK_NOBODY)
        return;
    const Ownership::Site site{hart, mark.pc};
    const Domain named = domain_numbered(mark.third);
    if (mark.kind == MARK_OWNER)
        report(ownership.assign(site, span, named));
    else if (mark.kind == MARK_OFFER)
        report(ownership.offer(site, span, named));
    else
        ownership.declare_free(span, named == domains::host);
    knows_owners = true;
    refresh_harts();
}

void Checker::note_share(unsigned hart, const Mark &mark) {
    const Range span = marked_span(mark);
    const u64 grantee = mark.third & low_bits(share_rights_shift);
    const u64 terms = mark.third >> share_rights_shift;
    const Rights rights = terms & all_rights;
    if (!span.size || grantee > MARK_MAX_ENCLAVE)
        return;
    report(ownership.grant_share({hart, mark.pc}, {domain_numbered(grantee), rights, span},
                                 terms & LOAN_JOINT));
    refresh_harts();
}

void Checker::refresh_harts() {
    for (HartView *hart : harts)
        hart->reconsider();
}

void Checker::note_trap(unsigned hart) {
    Watch &watch = watches[hart];
    watch.left.domain = watch.domain;
    watch.left.read(*harts[hart]);
}

void Checker::note_return(unsigned hart) {
    Watch &watch = watches[hart];
    const bool revoked = ownership.has_revoked(hart);
    const bool switched = watch.left.domain != watch.domain;
    report(ownership.end_visit(hart));
    if (revoked) {
        refresh_harts();
        for (unsigned each = 0; each < harts.size(); ++each)
            inspect_tlbs(each);
    } else if (switched || watch.tlb_suspect) {
        inspect_tlbs(hart);
    }
    if (switched)
        report(hart, registers.note_switch(watch.left, watch.domain, *harts[hart]));
}

// A hart in the monitor may yet fence before it returns.
void Checker::inspect_tlbs(unsigned hart) {
    Watch &watch = watches[hart];
    watch.tlb_suspect = harts[hart]->in_monitor();
    if (!watch.tlb_suspect && !tweaked)
        report(hart, find_foreign_grant(*harts[hart], watch.domain, ownership));
}

bool Checker::allows(unsigned hart, Access access, Range physical) {
    return !ownership.trespass(watches[hart].domain, physical, right_to(access));
}

std::optional<Violation> Checker::trespass_of(unsigned hart, const Context &context, Access access,
                                              u64 address, Range physical) {
    constexpr std::array names{"load", "store", "fetch"};
    const Domain domain = watches[hart].domain;
    const auto found = ownership.trespass(domain, physical, right_to(access));
    if (!found)
        return std::nullopt;
    return Violation{"access",
                     domain,
                     found->owner,
                     found->address,
                     names[static_cast<u8>(access)],
                     entry_behind(harts[hart]->mmu, context, access, address, physical.base),
                     found->rights,
                     found->share};
}

void Checker::report(unsigned hart, std::optional<Violation> found) {
    if (found) {
        found->hart = hart;
        found->pc = harts[hart]->pc();
        report(std::move(found));
    }
}

void Checker::report(std::optional<Violation> found) {
    if (found && !violation) {
        violation = std::move(found);
        on_violation();
    }
}

Members Checker::members() const {
    const auto named = [this](Domain domain) {
        return counters({{"id", domain.id}, {"ended", domain != domain_numbered(domain.id)}});
    };
    const auto written = [&named](const Violation &found) {
        return object({{"kind", word(found.kind)},
                       {"hart", json(found.hart)},
                       {"pc", json(found.pc)},
                       {"address", json(found.address)},
                       {"subject", word(found.subject)},
                       {"rights", json(found.rights)},
                       {"share", json(found.share)},
                       {"domain", named(found.domain)},
                       {"owner", named(found.owner)},
                       {"entry", found.allowed_by ? tlb_entry(*found.allowed_by) : "null"}});
    };
    return {{"checker", word(active() ? "active" : "inactive")},
            {"violation", violation ? written(*violation) : "null"}};
}

} // namespace teesim

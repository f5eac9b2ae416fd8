#include "sim/spike/checker/ownership.h"

namespace teesim {

using namespace domains;

namespace {

bool any_covers(const std::vector<Range> &ranges, Range span) {
    return std::ranges::any_of(ranges, [span](Range range) { return range.covers(span); });
}

Violation at(Ownership::Site site, Violation violation) {
    violation.hart = site.hart;
    violation.pc = site.pc;
    return violation;
}

} // namespace

void Ownership::declare_free(Range span, bool open_to_host) {
    host_uses_free = open_to_host;
    for (const Ledger::Run &run : ledger.runs_in(span))
        if (run.owner == anybody)
            ledger.set(run.range, {nobody});
}

std::optional<Violation> Ownership::offer(Site site, Range span, Domain giver) {
    for (const Ledger::Run &run : ledger.runs_in(span))
        if (run.owner != giver && run.owner != anybody)
            return at(site, {"offer", giver, run.owner, run.range.base});
    visits[site.hart].offered.push_back(span);
    return std::nullopt;
}

std::optional<Violation> Ownership::assign(Site site, Range span, Domain taker) {
    Visit &visit = visits[site.hart];
    forgive_scrubbed(visit, span);
    for (const Ledger::Run &run : ledger.runs_in(span)) {
        if (run.owner == taker)
            continue;
        const bool keeps_contents = run.owner == anybody || any_covers(visit.offered, run.range);
        if (run.owner == nobody && host_uses_free) {
            visit.claimed.push_back(run.range);
        } else if (run.owner == nobody) {
            expect_scrubbed(site, run.range, taker, run.previous);
        } else if (taker != nobody && !keeps_contents) {
            return at(site, {"owned", taker, run.owner, run.range.base});
        } else if (host_uses_free && !keeps_contents && !any_covers(visit.claimed, run.range)) {
            expect_scrubbed(site, run.range, host, run.owner);
        }
        visit.revoked |= run.owner != nobody || host_uses_free;
        if (run.owner == host || run.owner == monitor)
            loans.end(run.range);
        if (run.owner == nobody && taker == monitor && !host_uses_free)
            ledger.set(run.range, {monitor, run.previous, true});
        else
            ledger.set(run.range,
                       {taker, taker == nobody && run.owner != anybody ? run.owner : nobody});
    }
    return std::nullopt;
}

std::optional<Violation> Ownership::lend(Site site, const Loans::Loan &loan, bool joint) {
    for (const Ledger::Run &run : ledger.runs_in(loan.range)) {
        const Loans::Loan part{loan.borrower, loan.rights, run.range};
        if (run.owner == host || run.owner == monitor)
            visits[site.hart].revoked |= loans.set(part);
        if (!loan.rights || run.owner == host || run.owner == anybody)
            continue;
        if (run.owner != monitor)
            return at(site, {.kind = "lent",
                             .domain = loan.borrower,
                             .owner = run.owner,
                             .address = run.range.base,
                             .rights = loan.rights});
        if (const std::optional<Loans::Loan> rival = loans.rival_of(part); rival && !joint)
            return at(site, {.kind = "rival",
                             .domain = loan.borrower,
                             .owner = rival->borrower,
                             .address = rival->range.base,
                             .rights = loan.rights,
                             .loan = rival->rights});
        if (run.unchecked) {
            expect_scrubbed(site, run.range, loan.borrower, run.previous);
            ledger.set(run.range, {monitor});
        }
    }
    return std::nullopt;
}

void Ownership::expect_scrubbed(Site site, Range span, Domain taker, Domain previous) {
    if (taker == monitor || taker == previous)
        return;
    if (const std::optional<u64> address = leftovers.first_in(span))
        visits[site.hart].debts.push_back(
            {span, at(site, {"unscrubbed", taker, previous, *address})});
}

void Ownership::forgive_scrubbed(Visit &visit, Range span) const {
    std::erase_if(visit.debts, [&](const Debt &debt) {
        return debt.range.overlaps(span) && !leftovers.first_in(debt.range);
    });
}

std::optional<Violation> Ownership::end_visit(unsigned hart) {
    Visit &visit = visits[hart];
    forgive_scrubbed(visit, {0, ~u64{0}});
    visit.offered.clear();
    visit.claimed.clear();
    visit.revoked = false;
    return visit.debts.empty() ? std::nullopt : std::optional(visit.debts[0].violation);
}

std::optional<Ownership::Trespass> Ownership::search(Domain domain, Range span,
                                                     Rights rights) const {
    while (span.size) {
        Ledger::Run run = ledger.first_in(span);
        if (run.owner != domain && run.owner != anybody && !(domain == host && host_shares(run))) {
            const Loans::Loan loan = loans.first_in(run.range, domain);
            if (rights & ~loan.rights)
                return Trespass{span.base, run.owner, rights, loan.rights};
            run.range = loan.range;
        }
        span = {span.base + run.range.size, span.size - run.range.size};
    }
    return std::nullopt;
}

bool Ownership::host_shares(const Ledger::Run &run) const {
    return host_uses_free &&
           (run.owner == nobody || std::ranges::any_of(visits, [&run](const Visit &visit) {
                return any_covers(visit.claimed, run.range);
            }));
}

} // namespace teesim

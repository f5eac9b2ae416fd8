#include "sim/common/checker/ownership.h"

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
    for (const OwnerMap::Run &run : owner_map.runs_in(span))
        if (run.owner == anybody)
            owner_map.set(run.range, {nobody});
}

std::optional<Violation> Ownership::offer(Site site, Range span, Domain giver) {
    for (const OwnerMap::Run &run : owner_map.runs_in(span))
        if (run.owner != giver && run.owner != anybody)
            return at(site, {"offer", giver, run.owner, run.range.base});
    visits[site.hart].offered.push_back(span);
    return std::nullopt;
}

std::optional<Violation> Ownership::assign(Site site, Range span, Domain taker) {
    Visit &visit = visits[site.hart];
    drop_scrubbed(visit, span);
    for (const OwnerMap::Run &run : owner_map.runs_in(span)) {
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
            shares.end(run.range);
        if (run.owner == nobody && taker == monitor && !host_uses_free)
            owner_map.set(run.range, {monitor, run.previous, true});
        else
            owner_map.set(run.range,
                          {taker, taker == nobody && run.owner != anybody ? run.owner : nobody});
    }
    return std::nullopt;
}

std::optional<Violation> Ownership::grant_share(Site site, const ShareMap::Share &share,
                                                bool joint) {
    for (const OwnerMap::Run &run : owner_map.runs_in(share.range)) {
        const ShareMap::Share part{share.grantee, share.rights, run.range};
        if (run.owner == host || run.owner == monitor)
            visits[site.hart].revoked |= shares.set(part);
        if (!share.rights || run.owner == host || run.owner == anybody)
            continue;
        if (run.owner != monitor)
            return at(site, {.kind = "lent",
                             .domain = share.grantee,
                             .owner = run.owner,
                             .address = run.range.base,
                             .rights = share.rights});
        if (const std::optional<ShareMap::Share> conflict = shares.conflict_with(part);
            conflict && !joint)
            return at(site, {.kind = "rival",
                             .domain = share.grantee,
                             .owner = conflict->grantee,
                             .address = conflict->range.base,
                             .rights = share.rights,
                             .share = conflict->rights});
        if (run.unchecked) {
            expect_scrubbed(site, run.range, share.grantee, run.previous);
            owner_map.set(run.range, {monitor});
        }
    }
    return std::nullopt;
}

void Ownership::expect_scrubbed(Site site, Range span, Domain taker, Domain previous) {
    if (taker == monitor || taker == previous)
        return;
    if (const std::optional<u64> address = residue.first_in(span))
        visits[site.hart].unscrubbed.push_back(
            {span, at(site, {"unscrubbed", taker, previous, *address})});
}

void Ownership::drop_scrubbed(Visit &visit, Range span) const {
    std::erase_if(visit.unscrubbed, [&](const Unscrubbed &each) {
        return each.range.overlaps(span) && !residue.first_in(each.range);
    });
}

std::optional<Violation> Ownership::end_visit(unsigned hart) {
    Visit &visit = visits[hart];
    drop_scrubbed(visit, {0, ~u64{0}});
    visit.offered.clear();
    visit.claimed.clear();
    visit.revoked = false;
    return visit.unscrubbed.empty() ? std::nullopt : std::optional(visit.unscrubbed[0].violation);
}

std::optional<Ownership::Trespass> Ownership::search(Domain domain, Range span,
                                                     Rights rights) const {
    while (span.size) {
        OwnerMap::Run run = owner_map.first_in(span);
        if (run.owner != domain && run.owner != anybody && !(domain == host && host_shares(run))) {
            const ShareMap::Share share = shares.first_in(run.range, domain);
            if (rights & ~share.rights)
                return Trespass{span.base, run.owner, rights, share.rights};
            run.range = share.range;
        }
        span = {span.base + run.range.size, span.size - run.range.size};
    }
    return std::nullopt;
}

bool Ownership::host_shares(const OwnerMap::Run &run) const {
    return host_uses_free &&
           (run.owner == nobody || std::ranges::any_of(visits, [&run](const Visit &visit) {
                return any_covers(visit.claimed, run.range);
            }));
}

} // namespace teesim

// The rules by which memory changes hands, and who may touch it meanwhile.
#pragma once

#include "sim/common/checker/owner_map.h"
#include "sim/common/checker/residue.h"
#include "sim/common/checker/share_map.h"

namespace teesim {

class Ownership {
public:
    Ownership(GuestMemory ram, unsigned harts) : residue(std::move(ram)), visits(harts) {}

    // Where a mark was made.
    struct Site {
        unsigned hart;
        u64 pc;
    };

    // One for each kind of mark.
    void declare_free(Range span, bool open_to_host);
    std::optional<Violation> offer(Site site, Range span, Domain giver);
    std::optional<Violation> assign(Site site, Range span, Domain taker);
    std::optional<Violation> grant_share(Site site, const ShareMap::Share &share, bool joint);
    void end_shares(Domain grantee) { shares.end(grantee); }

    // Whether the monitor has taken memory or a right from anyone since this hart entered it.
    bool has_revoked(unsigned hart) const { return visits[hart].revoked; }
    // The hart leaves the monitor, so what it began there has to be complete.
    std::optional<Violation> end_visit(unsigned hart);

    struct Trespass {
        u64 address;
        Domain owner;
        Rights rights, share; // those used, and those that it has there
    };
    // The first place in `span` where `domain` lacks one of `rights`.
    std::optional<Trespass> trespass(Domain domain, Range span, Rights rights) {
        return owner_map.quickly_finds(domain, span) ? std::nullopt : search(domain, span, rights);
    }

    void transfer(auto &archive) { archive(owner_map, shares, visits, host_uses_free); }

private:
    // Memory that was assigned with data in it, which the monitor may still scrub.
    struct Unscrubbed {
        void transfer(auto &archive) {
            Violation &its = violation;
            archive(range, its.kind, its.domain, its.owner, its.address, its.hart, its.pc);
        }

        Range range;
        Violation violation;
    };
    // One stay of a hart in the monitor.
    struct Visit {
        void transfer(auto &archive) { archive(offered, claimed, unscrubbed, revoked); }

        std::vector<Range> offered;
        std::vector<Range> claimed; // free memory that the host is yet to be shut out of
        std::vector<Unscrubbed> unscrubbed;
        bool revoked = false;
    };

    std::optional<Trespass> search(Domain domain, Range span, Rights rights) const;
    bool host_shares(const OwnerMap::Run &run) const;
    void expect_scrubbed(Site site, Range span, Domain taker, Domain previous);
    void drop_scrubbed(Visit &visit, Range span) const;

    OwnerMap owner_map;
    ShareMap shares;
    Residue residue;
    std::vector<Visit> visits;
    bool host_uses_free = false;
};

} // namespace teesim

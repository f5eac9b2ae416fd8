// With whom each physical address is shared, and with what rights.
#pragma once

#include "sim/common/checker/violation.h"

namespace teesim {

class ShareMap {
public:
    struct Share {
        Domain grantee;
        Rights rights;
        Range range;
    };

    // What `grantee` has at the start of `span`, and some way on. The rights may be none.
    Share first_in(Range span, Domain grantee) const;
    // Another's share that cannot stand beside this one, because either may write.
    std::optional<Share> conflict_with(const Share &share) const;

    // No range is empty, or wraps around.
    bool set(const Share &share); // tells whether the grantee has lost a right
    void end(Domain grantee);
    void end(Range span);

    void transfer(auto &archive) { archive(starts); }

private:
    using Grantees = std::map<Domain, Rights>;
    using Starts = std::map<u64, Grantees>;

    Starts::iterator split_at(u64 address);

    Starts starts{{0, {}}}; // each run ends where the next starts
};

} // namespace teesim

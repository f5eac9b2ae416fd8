// Who has borrowed each physical address, and with what rights.
#pragma once

#include "sim/spike/checker/violation.h"

namespace teesim {

class Loans {
public:
    struct Loan {
        Domain borrower;
        Rights rights;
        Range range;
    };

    // What `borrower` has at the start of `span`, and some way on. The rights may be none.
    Loan first_in(Range span, Domain borrower) const;
    // Another's loan that cannot stand beside this one, because either may write.
    std::optional<Loan> rival_of(const Loan &loan) const;

    // No range is empty, or wraps around.
    bool set(const Loan &loan); // tells whether the borrower has lost a right
    void end(Domain borrower);
    void end(Range span);

private:
    using Borrowers = std::map<Domain, Rights>;
    using Starts = std::map<u64, Borrowers>;

    Starts::iterator split_at(u64 address);

    Starts starts{{0, {}}}; // each run ends where the next starts
};

} // namespace teesim

#include "sim/spike/checker/loans.h"

#include <algorithm>
#include <utility>

namespace teesim {

Loans::Loan Loans::first_in(Range span, Domain borrower) const {
    const auto next = starts.upper_bound(span.base);
    const Borrowers &borrowers = std::prev(next)->second;
    const auto found = borrowers.find(borrower);
    if (next != starts.end())
        span.size = std::min(span.size, next->first - span.base);
    return {borrower, found == borrowers.end() ? Rights{0} : found->second, span};
}

// A writer is alone, so the first of the others speaks for them all.
std::optional<Loans::Loan> Loans::rival_of(const Loan &loan) const {
    const auto last = starts.lower_bound(loan.range.base + loan.range.size);
    for (auto run = std::prev(starts.upper_bound(loan.range.base)); run != last; ++run) {
        const auto other = std::ranges::find_if(
            run->second, [&loan](const auto &each) { return each.first != loan.borrower; });
        if (other != run->second.end() && (other->second | loan.rights) & right_to(Access::Store))
            return Loan{other->first, other->second, {std::max(run->first, loan.range.base), 1}};
    }
    return std::nullopt;
}

bool Loans::set(const Loan &loan) {
    bool shrunk = false;
    const auto last = split_at(loan.range.base + loan.range.size);
    for (auto run = split_at(loan.range.base); run != last; ++run) {
        Borrowers &borrowers = run->second;
        shrunk |= (std::exchange(borrowers[loan.borrower], loan.rights) & ~loan.rights) != 0;
        if (!loan.rights)
            borrowers.erase(loan.borrower);
    }
    return shrunk;
}

void Loans::end(Domain borrower) {
    for (auto &[start, borrowers] : starts)
        borrowers.erase(borrower);
}

void Loans::end(Range span) {
    const auto last = split_at(span.base + span.size), first = split_at(span.base);
    first->second.clear();
    starts.erase(std::next(first), last);
    for (const auto run : {last, first})
        if (run != starts.begin() && std::prev(run)->second == run->second)
            starts.erase(run);
}

Loans::Starts::iterator Loans::split_at(u64 address) {
    return starts.try_emplace(address, std::prev(starts.upper_bound(address))->second).first;
}

} // namespace teesim

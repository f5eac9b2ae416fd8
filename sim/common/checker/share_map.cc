#include "sim/common/checker/share_map.h"

#include <algorithm>
#include <utility>

namespace teesim {

ShareMap::Share ShareMap::first_in(Range span, Domain grantee) const {
    const auto next = starts.upper_bound(span.base);
    const Grantees &grantees = std::prev(next)->second;
    const auto found = grantees.find(grantee);
    if (next != starts.end())
        span.size = std::min(span.size, next->first - span.base);
    return {grantee, found == grantees.end() ? Rights{0} : found->second, span};
}

// A writer is alone, so the first of the others speaks for them all.
std::optional<ShareMap::Share> ShareMap::conflict_with(const Share &share) const {
    const auto last = starts.lower_bound(share.range.base + share.range.size);
    for (auto run = std::prev(starts.upper_bound(share.range.base)); run != last; ++run) {
        const auto other = std::ranges::find_if(
            run->second, [&share](const auto &each) { return each.first != share.grantee; });
        if (other != run->second.end() && (other->second | share.rights) & right_to(Access::Store))
            return Share{other->first, other->second, {std::max(run->first, share.range.base), 1}};
    }
    return std::nullopt;
}

bool ShareMap::set(const Share &share) {
    bool shrunk = false;
    const auto last = split_at(share.range.base + share.range.size);
    for (auto run = split_at(share.range.base); run != last; ++run) {
        Grantees &grantees = run->second;
        shrunk |= (std::exchange(grantees[share.grantee], share.rights) & ~share.rights) != 0;
        if (!share.rights)
            grantees.erase(share.grantee);
    }
    return shrunk;
}

void ShareMap::end(Domain grantee) {
    for (auto &[start, grantees] : starts)
        grantees.erase(grantee);
}

void ShareMap::end(Range span) {
    const auto last = split_at(span.base + span.size), first = split_at(span.base);
    first->second.clear();
    starts.erase(std::next(first), last);
    for (const auto run : {last, first})
        if (run != starts.begin() && std::prev(run)->second == run->second)
            starts.erase(run);
}

ShareMap::Starts::iterator ShareMap::split_at(u64 address) {
    return starts.try_emplace(address, std::prev(starts.upper_bound(address))->second).first;
}

} // namespace teesim

// Who owns each physical address, as runs of bytes.
#pragma once

#include <algorithm>
#include <vector>

#include "sim/common/checker/violation.h"

namespace teesim {

class OwnerMap {
public:
    struct Owned {
        Domain owner = domains::anybody;
        Domain previous = domains::nobody; // of free memory, and of what is unchecked
        bool unchecked = false; // the monitor took it as it was, and has not shared it yet

        bool operator==(const Owned &) const = default;
    };
    struct Run : Owned {
        Range range;
    };

    // The first run in `span`, cut to fit it.
    Run first_in(Range span) const {
        const auto next = starts.upper_bound(span.base);
        const u64 size = next == starts.end() ? span.size : next->first - span.base;
        return {std::prev(next)->second, {span.base, std::min(size, span.size)}};
    }

    std::vector<Run> runs_in(Range span) const {
        std::vector<Run> runs;
        while (span.size) {
            const u64 size = runs.emplace_back(first_in(span)).range.size;
            span = {span.base + size, span.size - size};
        }
        return runs;
    }

    // Asked at every TLB miss. It may say no for bytes that are split among runs.
    bool quickly_finds(Domain owner, Range bytes) {
        Recent &slot = recent[(bytes.base >> block_shift) % recent.size()];
        if (!slot.range.holds(bytes.base)) {
            const Range block = Range::around(bytes.base, block_shift);
            const u64 base = std::max(block.base, std::prev(starts.upper_bound(bytes.base))->first);
            const Run run = first_in({base, block.size - (base - block.base)});
            slot = {run.range, run.owner};
        }
        return slot.owner == owner && slot.range.covers(bytes);
    }

    // `span` is not empty, and does not wrap around.
    void set(Range span, Owned owned) {
        const u64 end = span.base + span.size;
        const Owned after = first_in({end, 1});
        const auto next = starts.erase(starts.lower_bound(span.base), starts.upper_bound(end));
        if (next == starts.begin() || std::prev(next)->second != owned)
            starts[span.base] = owned;
        if (after != owned)
            starts[end] = after;

        const u64 first = span.base >> block_shift, last = (end - 1) >> block_shift;
        for (u64 block = first; block <= std::min(last, first + recent.size()); ++block)
            recent[block % recent.size()] = {};
    }

    void transfer(auto &archive) { archive(starts); }

private:
    static constexpr unsigned block_shift = 21;
    struct Recent {
        Range range{0, 0}; // within one block
        Domain owner{};
    };

    std::map<u64, Owned> starts{{0, {}}}; // each run ends where the next starts
    std::vector<Recent> recent{4096};
};

} // namespace teesim

// A fully associative branch target buffer, with the pseudo-LRU of cache.h.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "models/support/keys.h"

namespace teesim {

class TargetBuffer {
public:
    explicit TargetBuffer(unsigned entries) : pcs(entries, no_pc), targets(entries) {
        keys.fill(no_pc);
    }

    bool exists() const { return !pcs.empty(); }

    // Gives the target that it had for `pc`, or 0, and keeps the new one. `unsettle` is told
    // of each pc for which that is no longer sure to change nothing.
    u64 exchange(u64 pc, u64 target, auto unsettle) {
        unsigned way = find(pc);
        if (way == pcs.size()) {
            way = std::min<unsigned>(__builtin_ctzll(~used), pcs.size() - 1);
            unsettle(std::exchange(pcs[way], pc));
            keys[way] = pc;
            targets[way] = 0;
        }
        used |= u64{1} << way;
        if (used == low_bits(pcs.size())) {
            used = u64{1} << way;
            std::ranges::for_each(pcs, unsettle);
        }
        return std::exchange(targets[way], target);
    }

    std::optional<u64> peek(u64 pc) const {
        const unsigned way = find(pc);
        return way == pcs.size() ? std::nullopt : std::optional(targets[way]);
    }

private:
    static constexpr u64 no_pc = 1;

    unsigned find(u64 pc) const {
        for (u64 ways = matching(keys.data(), padded(pcs.size()), pc); ways; ways &= ways - 1)
            if (pcs[__builtin_ctzll(ways)] == pc)
                return __builtin_ctzll(ways);
        return pcs.size();
    }

    std::vector<u64> pcs, targets;
    std::array<u32, 64> keys{}; // the low halves of `pcs`
    u64 used = 0;               // a bit for each entry
};

} // namespace teesim

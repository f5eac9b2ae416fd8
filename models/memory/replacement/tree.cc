// Pseudo-LRU by a binary tree, each of whose nodes points away from the half that was used last.
// Only the time of each way's last use is kept, from which the nodes follow.
#include <algorithm>
#include <bit>

#include "models/memory/replacer.h"

namespace teesim {

namespace {

class Tree final : public ReplacementPolicy {
public:
    Tree(const Shape &shape, const Settings & /*settings*/)
        : ways(shape.ways), leaves(std::bit_ceil(ways)), stamps(u64{shape.sets} * ways),
          latest(u64{2} * leaves) {}

    void fill(Use use) override { hit(use); }
    void hit(Use use) override { stamps[use.set * ways + use.way] = ++uses; }
    bool ignores_repeats() const override { return true; }
    bool needs_only_order() const override { return true; }
    unsigned victim(unsigned set) override { return victim_by_order(&stamps[u64{set} * ways]); }

    unsigned victim_by_order(const u64 *last_uses) override {
        std::copy_n(last_uses, ways, &latest[leaves]);
        for (u64 node = leaves - 1; node > 1; --node)
            latest[node] = std::max(latest[2 * node], latest[2 * node + 1]);
        unsigned way = 0;
        for (u64 node = 1, half = leaves / 2; half; half /= 2) {
            const bool upper = (latest[2 * node] > latest[2 * node + 1]) & (way + half < ways);
            way += upper * half;
            node = 2 * node + upper;
        }
        return way;
    }

private:
    const unsigned ways, leaves;
    u64 uses = 0;
    std::vector<u64> stamps; // by set and way
    std::vector<u64> latest; // below each node of one set; a heap, whose root is 1
};

REGISTER_MODEL(ReplacementPolicies, "tree", Tree);

} // namespace

} // namespace teesim

// Pseudo-LRU by a binary tree, each of whose nodes points away from the half that was used last.
#include <bit>

#include "models/memory/replacer.h"

namespace teesim {

namespace {

class Tree final : public ReplacementPolicy {
public:
    Tree(const Shape &shape, const Settings & /*settings*/)
        : ways(shape.ways), leaves(std::bit_ceil(ways)), nodes(u64{shape.sets} * leaves) {}

    void fill(Use use) override { hit(use); }
    void hit(Use use) override {
        for (unsigned node = leaves + use.way; node > 1; node /= 2)
            nodes[use.set * leaves + node / 2] = node % 2 == 0;
    }
    bool ignores_repeats() const override { return true; }
    bool needs_only_order() const override { return true; }
    unsigned victim(unsigned set) override {
        unsigned way = 0;
        for (unsigned node = 1, half = leaves / 2; half; half /= 2) {
            const bool upper = nodes[set * leaves + node] && way + half < ways;
            way += upper * half;
            node = 2 * node + upper;
        }
        return way;
    }

private:
    const unsigned ways, leaves;
    std::vector<u8> nodes; // each set's are a heap, whose root is 1
};

REGISTER_MODEL(ReplacementPolicies, "tree", Tree);

} // namespace

} // namespace teesim

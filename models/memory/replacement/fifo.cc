// Each set evicts its ways in turn.
#include <utility>

#include "models/memory/replacer.h"

namespace teesim {

namespace {

class Fifo final : public ReplacementPolicy {
public:
    Fifo(const Shape &shape, const Settings & /*settings*/) : ways(shape.ways), next(shape.sets) {}

    void fill(Use /*use*/) override {}
    void hit(Use /*use*/) override {}
    bool ignores_uses() const override { return true; }
    unsigned victim(unsigned set) override {
        return std::exchange(next[set], next[set] + 1 == ways ? 0 : next[set] + 1);
    }
    void note_invalidation() override { next.assign(next.size(), 0); }

private:
    const unsigned ways;
    std::vector<unsigned> next; // by set
};

REGISTER_MODEL(ReplacementPolicies, "fifo", Fifo);

} // namespace

} // namespace teesim

// A replacement policy, for --set l1d.replacement=FILE, or that of any other cache or TLB. This one
// is true LRU. models/replacement.h has the interface.
#include <algorithm>

#include "models/plugin.h"

using namespace teesim;

SETTING(cold_fills, 0, 0, 1, "If 1, what is filled is the next to go until it has had a hit");
COUNTER(evictions, "replacement.evictions");

class Lru : public ReplacementPolicy {
public:
    explicit Lru(const Shape &shape) : last_use(shape.sets, std::vector<u64>(shape.ways)) {}

    void fill(Use use) override { last_use[use.set][use.way] = cold_fills ? 0 : ++time; }
    void hit(Use use) override { last_use[use.set][use.way] = ++time; }
    // True is many times faster, and right if a second hit in a row changes nothing, as in plain
    // LRU.
    bool ignores_repeats() const override { return false; }
    unsigned victim(unsigned set) override {
        ++evictions;
        return std::ranges::min_element(last_use[set]) - last_use[set].begin();
    }

private:
    std::vector<std::vector<u64>> last_use;
    u64 time = 0;
};

REPLACEMENT_POLICY(Lru);

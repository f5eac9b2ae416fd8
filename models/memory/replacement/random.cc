// Evicts any way. A linear congruential generator stands for the hardware's shift register.
#include "models/memory/replacer.h"

namespace teesim {

namespace {

class Random final : public ReplacementPolicy {
public:
    Random(const Shape &shape, const Settings &settings) : ways(shape.ways), state(settings.seed) {}

    void fill(Use /*use*/) override {}
    void hit(Use /*use*/) override {}
    bool ignores_uses() const override { return true; }
    unsigned victim(unsigned /*set*/) override {
        state = state * 6364136223846793005 + 1;
        return (state >> 32) * ways >> 32;
    }

private:
    const unsigned ways;
    u64 state;
};

REGISTER_MODEL(ReplacementPolicies, "random", Random);

} // namespace

} // namespace teesim

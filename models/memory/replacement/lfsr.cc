// Rocket's random replacement: the low bits of a shift register that moves on at each miss. It does
// not look for a free way.
#include "models/memory/replacer.h"

namespace teesim {

namespace {

class Lfsr final : public ReplacementPolicy {
public:
    Lfsr(const Shape &shape, const Settings &settings)
        : ways(shape.ways), state(settings.seed % 0xffff + 1) {}

    void fill(Use /*use*/) override {}
    void hit(Use /*use*/) override {}
    bool ignores_uses() const override { return true; }
    bool ignores_free_ways() const override { return true; }
    unsigned victim(unsigned /*set*/) override {
        constexpr u16 taps = 0xb400;
        state = state << 1 | __builtin_parity(state & taps);
        return state % ways;
    }

private:
    const unsigned ways;
    u16 state;
};

REGISTER_MODEL(ReplacementPolicies, "lfsr", Lfsr);

} // namespace

} // namespace teesim

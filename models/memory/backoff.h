// CVA6's guard against livelock: after an SC has failed, an LR waits for a time that a shift
// register draws, from a range that doubles with each failure. An SC that succeeds starts afresh.
#pragma once

#include <bit>

#include "models/support/types.h"

namespace teesim {

class Backoff {
public:
    void note_store_conditional(bool succeeded, u64 now) {
        until = now + (succeeded ? 0 : range & drawn);
        range = succeeded ? 0 : range << 1 | 1;
        if (!succeeded)
            drawn = drawn >> 1 | std::popcount<u16>(drawn & taps) << 15;
    }

    u64 until = 0;

private:
    static constexpr u16 taps = 0b101101;
    u16 range = 0, drawn = 3;
};

} // namespace teesim

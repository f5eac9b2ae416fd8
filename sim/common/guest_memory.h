// The guest's RAM as its harts would see it, whatever their caches hold. An access takes no time.
#pragma once

#include <functional>

#include "models/support/types.h"

namespace teesim {

struct GuestMemory {
    template <typename Value> Value read(u64 address) const {
        Value value;
        copy_out({address, sizeof value}, &value);
        return value;
    }

    Range range;
    std::function<void(Range, void *)> copy_out;
    std::function<void(u64 address, u64 word)> write;
};

} // namespace teesim

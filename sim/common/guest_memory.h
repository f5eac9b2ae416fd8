// The guest's RAM as its harts would see it, whatever their caches hold. An access takes no time.
#pragma once

#include <cstring>
#include <functional>

#include "models/support/types.h"

namespace teesim {

// `size` is not 0.
inline bool all_zero(const u8 *bytes, u64 size) {
    return *bytes == 0 && std::memcmp(bytes, bytes + 1, size - 1) == 0;
}

struct GuestMemory {
    template <typename Value> Value read(u64 address) const {
        Value value;
        copy_out({address, sizeof value}, &value);
        return value;
    }

    Range range;
    std::function<void(Range, void *)> copy_out;
    std::function<void(u64 address, u64 word)> write;
    // Where an address lies in this process. A page that has never been touched there is all zero,
    // but any other may lag behind the caches.
    std::function<const u8 *(u64 address)> backing;
};

} // namespace teesim

// Guest RAM, which costs the host only the pages that are touched.
#pragma once

#include <cstring>

#include "models/support/lazy_array.h"
#include "sim/common/guest_memory.h"

namespace teesim {

class Ram {
public:
    explicit Ram(Range range) : range(range), bytes(range.size) {}

    // The address must be in `range`.
    u8 *at(u64 address) const { return &bytes[address - range.base]; }
    // From a physical address to its place on the host.
    u64 host_offset() const { return reinterpret_cast<u64>(&bytes[0]) - range.base; }

    template <typename Value> Value read(u64 address) const {
        Value value;
        std::memcpy(&value, at(address), sizeof value);
        return value;
    }
    void write(u64 address, u64 value) { std::memcpy(at(address), &value, sizeof value); }
    GuestMemory as_seen() {
        return {range, [this](Range span, void *to) { std::memcpy(to, at(span.base), span.size); },
                [this](u64 address, u64 word) { write(address, word); },
                [this](u64 address) { return at(address); }};
    }

    // Hands `span` back to the host if it is whole pages of zeroes, as which it will still read.
    void release_if_zero(Range span) {
        if (!span.size || (span.base | span.size) % page_size || !range.covers(span))
            return;
        u8 *start = at(span.base);
        if (all_zero(start, span.size))
            madvise(start, span.size, MADV_DONTNEED);
    }

    const Range range;

private:
    LazyArray<u8> bytes;
};

} // namespace teesim

// A stride prefetcher, which watches the misses of one first-level cache. Three misses in a page
// at one stride make a stream, and it then keeps some lines ahead, up to the end of that page.
#pragma once

#include <optional>

#include "models/memory/cache.h"

namespace teesim {

class Prefetcher {
public:
    Prefetcher(unsigned distance, unsigned line_shift)
        : distance(distance), lines_in_page_shift(page_shift - line_shift) {}

    // If the line was fetched ahead, hands it over and gives the cycle at which it arrives.
    std::optional<u64> take(Line line) {
        Fetched &slot = slot_of(line);
        if (slot.line != line)
            return std::nullopt;
        slot.line = no_line;
        ++used;
        return slot.arrival;
    }

    // `fetch` starts a read of a line, and gives the cycle at which that ends.
    template <typename Fetch> void train(Line missed, Fetch fetch) {
        Stream &stream = stream_of(missed);
        const i32 stride = missed - stream.last;
        const bool steady = stride == stream.stride && stride != 0;
        stream = {missed, stride, steady ? excess(stream.ahead, 1) : 0};
        for (; steady && stream.ahead < distance; ++stream.ahead) {
            const Line line = missed + (stream.ahead + 1) * stride;
            if (!same_page(line, missed))
                return;
            slot_of(line) = {line, fetch(line)};
            ++issued;
        }
    }

    const unsigned distance; // 0 if there is no prefetcher
    u64 issued = 0, used = 0;

private:
    struct Stream {
        Line last = no_line;
        i32 stride = 0;
        u64 ahead = 0; // strides past `last` that are fetched already
    };
    struct Fetched {
        Line line = no_line;
        u64 arrival = 0;
    };

    bool same_page(Line one, Line other) const { return (one ^ other) >> lines_in_page_shift == 0; }
    Fetched &slot_of(Line line) { return fetched[SettledLines::index(line) / 16]; }

    Stream &stream_of(Line line) {
        for (Stream &stream : streams)
            if (same_page(stream.last, line))
                return stream;
        return streams[oldest++ % streams.size()] = {line};
    }

    unsigned lines_in_page_shift, oldest = 0;
    std::array<Stream, 8> streams{};
    std::array<Fetched, (1 << SettledLines::index_bits) / 16> fetched{};
};

} // namespace teesim

// Three misses in a page at one stride make a stream. The prefetcher then keeps some lines ahead
// of it, up to the end of that page.
#include "models/memory/prefetcher.h"

namespace teesim {

namespace {

class StridePrefetcher final : public Prefetcher {
public:
    explicit StridePrefetcher(Shape shape)
        : distance(shape.distance), lines_in_page_shift(page_shift - shape.line_shift) {}

    void train(Line missed, const std::function<void(Line)> &fetch) override {
        Stream &stream = stream_of(missed);
        const i32 stride = missed - stream.last;
        const bool steady = stride == stream.stride && stride != 0;
        stream = {missed, stride, steady ? excess(stream.ahead, 1) : 0};
        for (; steady && stream.ahead < distance; ++stream.ahead) {
            const Line line = missed + (stream.ahead + 1) * stride;
            if (!same_page(line, missed))
                return;
            fetch(line);
        }
    }

private:
    struct Stream {
        Line last = no_line;
        i32 stride = 0;
        u64 ahead = 0; // strides past `last` that are fetched already
    };

    bool same_page(Line one, Line other) const { return (one ^ other) >> lines_in_page_shift == 0; }

    Stream &stream_of(Line line) {
        for (Stream &stream : streams)
            if (same_page(stream.last, line))
                return stream;
        return streams[oldest++ % streams.size()] = {line};
    }

    const unsigned distance, lines_in_page_shift;
    unsigned oldest = 0;
    std::array<Stream, 8> streams{};
};

REGISTER_MODEL(Prefetchers, "stride", StridePrefetcher);

} // namespace

} // namespace teesim

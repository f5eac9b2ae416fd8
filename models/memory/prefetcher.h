// A prefetcher watches the misses of one first-level cache, and names lines to fetch ahead. Those
// wait in a buffer beside the cache until a miss takes them. The kinds are in prefetchers/.
#pragma once

#include <functional>
#include <optional>

#include "models/memory/cache.h"

namespace teesim {

class Prefetcher {
public:
    struct Shape {
        unsigned distance; // how many lines it may run ahead
        unsigned line_shift;
    };

    virtual ~Prefetcher() = default;

    // Told of each miss, even one that the buffer serves. `fetch` starts the read of a line.
    virtual void train(Line missed, const std::function<void(Line)> &fetch) = 0;
};

using Prefetchers = Registry<Prefetcher, Prefetcher::Shape>;

class PrefetchBuffer {
public:
    void put(Line line, u64 arrival) {
        slot_of(line) = {line, arrival};
        ++issued;
    }

    // If the line was fetched ahead, hands it over and gives the cycle at which it arrives.
    std::optional<u64> take(Line line) {
        Fetched &slot = slot_of(line);
        if (slot.line != line)
            return std::nullopt;
        slot.line = no_line;
        ++used;
        return slot.arrival;
    }

    u64 issued = 0, used = 0;

private:
    struct Fetched {
        Line line = no_line;
        u64 arrival = 0;
    };

    Fetched &slot_of(Line line) { return fetched[scatter(line) >> 4]; }

    std::array<Fetched, 256> fetched{};
};

} // namespace teesim

// What it does to the instruction cache's misses that a front end like CVA6's runs ahead.
//
// It asks for a line while earlier instructions are still queued. So in cold code the misses follow
// each other whatever the core does, and they overlap with a wait for data. On a wrong path, a miss
// holds the cache until the line has arrived, and the line is kept only if that was in time.
#pragma once

#include "models/memory/hierarchy.h"

namespace teesim {

class RunAhead {
public:
    RunAhead(const Settings &settings, FirstLevel &l1i, const FirstLevel &l1d, const Clock &clock)
        : l1i(l1i), l1d(l1d), clock(clock), most_lead(excess(settings.fetch.queue, 1)) {}

    // The part of a miss's `cycles` that the core waits for. `index` counts instructions.
    u32 miss(u32 cycles, u64 physical, u64 index) {
        u64 start = reached();
        if (latest && index - latest->index <= queued_instructions) {
            const u64 bytes = physical - latest->physical, between = index - latest->index;
            start = latest->arrival + 1 + (bytes <= 4 * between ? (bytes + 2) / 4 : between);
        }
        latest = {physical, index, start + cycles};
        return excess(latest->arrival, clock.now());
    }

    // The front end has been sent elsewhere, and starts with an empty queue.
    void restart() {
        latest.reset();
        restarted = clock.now();
    }

    // Likewise, when `age` cycles ago it had asked for a line that the cache lacks, which lies
    // `depth` instructions down a wrong path. Gives the wait.
    u32 miss_in_vain(Line line, u32 age, u32 depth) {
        const u32 cycles = l1i.fetch_aside(line);
        u64 start = clock.now() - age;
        if (depth + 1 < queued_instructions) // or it had no room until the core went on
            start = std::min(start, reached());
        const u32 left = excess(start + cycles, clock.now());
        if (left == 0)
            l1i.cache.access(line, false);
        return left;
    }

    // In words. `planned` is what it would be had the core not waited for data or a divide.
    u32 lead(u32 planned) const { return std::min(planned + (clock.now() - reached()), most_lead); }
    void note_divide(u32 cycles) { divide = {clock.now(), cycles}; }

private:
    // In the queue and in decode, and about how long they and those before them take.
    static constexpr u64 queued_instructions = 9, queued_cycles = 12;

    // When the front end came to where the core now is.
    u64 reached() const {
        const Range wait = divide.base > l1d.latest_wait.base ? divide : l1d.latest_wait;
        const bool recent =
            wait.base >= restarted && clock.now() <= wait.base + wait.size + queued_cycles;
        return recent ? clock.now() - wait.size : clock.now();
    }

    struct Miss {
        u64 physical, index, arrival;
    };

    FirstLevel &l1i;
    const FirstLevel &l1d;
    const Clock &clock;
    std::optional<Miss> latest;
    const u64 most_lead;
    Range divide{0, 0}; // in cycles
    u64 restarted = 0;
};

} // namespace teesim

// DRAM: one fixed latency, behind one channel that reads and writes share.
//
// Requests do not arrive in the order of their times, because harts take turns and an out-of-order
// core looks ahead. So the channel keeps a calendar, and a request takes the first room in it.
#pragma once

#include <algorithm>
#include <array>

#include "models/settings.h"

namespace teesim {

class Dram {
public:
    explicit Dram(const Settings &settings)
        : latency(settings.dram.latency), line_shift(__builtin_ctzll(settings.cache.line)) {
        if (const u64 bandwidth = settings.dram.bandwidth)
            read_cost = settings.cache.line * settings.core.frequency * parts_of_cycle / bandwidth;
        write_cost = read_cost + settings.dram.write_penalty * parts_of_cycle;
    }

    // The cycle at which the line is back.
    u64 read(u64 now) {
        ++reads;
        return book(now, read_cost) + latency;
    }
    // The cycle at which the channel takes the line.
    u64 write(u64 now) {
        ++writes;
        return book(now, write_cost);
    }

    // Likewise for the first of several blocks of any size, which have `bytes` in all.
    u64 read(u64 now, u64 blocks, u64 bytes) {
        reads += blocks;
        return book(now, cost_of(bytes)) + latency;
    }
    u64 write(u64 now, u64 blocks, u64 bytes) {
        writes += blocks;
        return book(now, cost_of(bytes) + blocks * (write_cost - read_cost));
    }
    // How long the channel takes to carry them.
    u64 cycles_for(u64 bytes) const { return cost_of(bytes) / parts_of_cycle; }

    void report(Counters &counters) const {
        counters["dram.reads"] += reads;
        counters["dram.writes"] += writes;
        counters["dram.queue_cycles"] += queued;
    }

    const u32 latency;

private:
    static constexpr u64 parts_of_cycle = 256, period = 128, capacity = period * parts_of_cycle;

    struct Period {
        u64 number = 0, taken = 0;
    };

    u64 cost_of(u64 bytes) const { return read_cost * bytes >> line_shift; }

    u64 &taken_in(u64 number) {
        Period &entry = calendar[number % calendar.size()];
        entry = {number, entry.number == number ? entry.taken : 0};
        return entry.taken;
    }

    // Gives the cycle at which the transfer starts.
    u64 book(u64 now, u64 cost) {
        if (cost == 0)
            return now;
        u64 number = now / period, *taken = &taken_in(number);
        while (*taken == capacity)
            taken = &taken_in(++number);
        const u64 start = std::max(now, number * period + *taken / parts_of_cycle);
        for (cost += *taken; cost > capacity; cost += *taken - capacity) {
            *taken = capacity;
            taken = &taken_in(++number);
        }
        *taken = cost;
        queued += start - now;
        return start;
    }

    unsigned line_shift;
    u64 read_cost = 0, write_cost;
    std::array<Period, 4096> calendar{};
    u64 reads = 0, writes = 0, queued = 0;
};

} // namespace teesim

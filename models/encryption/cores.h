// A group of cipher cores, and when they are busy.
//
// As at DRAM, requests come out of the order of their times, and take the first room in a calendar.
// This one is exact to the cycle, since a job may be longer than one of DRAM's periods.
#pragma once

#include <algorithm>
#include <vector>

#include "models/types.h"

namespace teesim {

class Cores {
public:
    // `count` is a power of two.
    explicit Cores(u64 count) : shift(__builtin_ctzll(count)) {}

    // The cycle at which `jobs` of `cycles` each have ended, if none waits for another's result.
    u64 run(u64 now, u64 cycles, u64 jobs = 1) {
        const u64 start = book(now << shift, jobs * cycles);
        busy_cycles += jobs * cycles;
        queue_cycles += (start >> shift) - now;
        return ((start + (jobs - 1) * cycles) >> shift) + cycles;
    }

    u64 busy_cycles = 0, queue_cycles = 0;

private:
    static constexpr long remembered = 64;

    struct Stretch {
        u64 from, until;
    };

    // The cores take jobs in turn, like one core on a clock that is `count` times as fast.
    u64 book(u64 start, u64 length) {
        Stretch &last = calendar.back();
        if (start < last.from)
            return book_earlier(start, length);
        if (start <= last.until)
            return (last.until += length) - length;
        insert(calendar.end(), {start, start + length});
        return start;
    }

    [[gnu::noinline]] u64 book_earlier(u64 start, u64 length) {
        auto next = calendar.end();
        while (next != calendar.begin() && next[-1].until > start)
            --next;
        for (; next != calendar.end() && next->from < start + length; ++next)
            start = next->until;
        if (next != calendar.begin() && next[-1].until == start)
            next[-1].until += length;
        else
            insert(next, {start, start + length});
        return start;
    }

    void insert(std::vector<Stretch>::iterator place, Stretch stretch) {
        calendar.insert(place, stretch);
        if (calendar.size() == 2 * remembered)
            calendar.erase(calendar.begin(), calendar.begin() + remembered);
    }

    unsigned shift;
    std::vector<Stretch> calendar{{0, 0}}; // in order, and never empty
};

} // namespace teesim

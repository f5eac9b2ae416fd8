// A group of cipher cores, and when they are busy.
//
// As at DRAM, requests come out of the order of their times, and take the first room in a calendar.
// This one is exact to the cycle, since a job may be longer than one of DRAM's periods.
#pragma once

#include <algorithm>
#include <array>

#include "models/support/types.h"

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
    static constexpr unsigned remembered = 64;

    struct Stretch {
        u64 from, until;
    };

    // The cores take jobs in turn, like one core on a clock that is `count` times as fast.
    u64 book(u64 start, u64 length) {
        if (last == calendar.size() - 1) [[unlikely]]
            forget_oldest();
        const Stretch latest = calendar[last];
        if (start < latest.from) [[unlikely]]
            return book_earlier(start, length);
        // Without a branch, which the host would mispredict.
        calendar[last + 1].from = start;
        last += start > latest.until;
        start = std::max(start, latest.until);
        calendar[last].until = start + length;
        return start;
    }

    [[gnu::noinline]] u64 book_earlier(u64 start, u64 length) {
        Stretch *const end = &calendar[last + 1], *next = end;
        while (next != calendar.data() && next[-1].until > start)
            --next;
        for (; next != end && next->from < start + length; ++next)
            start = next->until;
        if (next != calendar.data() && next[-1].until == start) {
            next[-1].until += length;
        } else {
            std::copy_backward(next, end, end + 1);
            *next = {start, start + length};
            ++last;
        }
        return start;
    }

    [[gnu::noinline]] void forget_oldest() {
        std::copy(calendar.end() - remembered, calendar.end(), calendar.begin());
        last = remembered - 1;
    }

    unsigned shift, last = 0;
    std::array<Stretch, 4UL * remembered> calendar{}; // in order, up to `last`
};

} // namespace teesim

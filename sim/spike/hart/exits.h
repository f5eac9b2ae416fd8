// A hart's round trips out of a guest and back, by the reason that whoever served them has marked.
#pragma once

#include <array>

#include "firmware/include/teesim/marks.h"
#include "models/support/types.h"

namespace teesim {

class ExitAccount {
public:
    // A guest that traps again before it has run an instruction is still on the same trip, unless
    // that was marked.
    void leave_guest(u64 domain, u64 cycle, u64 instructions) {
        if (is_guest(domain) &&
            (trip.reason || trip.served || instructions != instructions_at_entry))
            trip = {.left = cycle};
    }

    void note_mark(u64 reason, u64 cycle) {
        if (reason == EXIT_SERVED)
            trip.served = cycle;
        else if (!trip.reason && reason < names.size())
            trip = {trip.left, cycle, cycle, reason};
    }

    void enter_guest(u64 domain, u64 cycle, u64 instructions) {
        if (!is_guest(domain))
            return;
        instructions_at_entry = instructions;
        if (!trip.reason || !trip.left)
            return;
        Sum &sum = sums[trip.reason];
        ++sum.count;
        sum.whole += cycle - trip.left;
        sum.out += trip.known - trip.left;
        sum.in += cycle - trip.served;
    }

    void report(Counters &counters) const {
        for (unsigned reason = 1; reason < names.size(); ++reason) {
            const Sum &sum = sums[reason];
            if (!sum.count)
                continue;
            const std::string name = std::string("exits.") + names[reason];
            counters[name] += sum.count;
            counters[name + ".cycles"] += sum.whole;
            if (reason > EXIT_DEVICE) // a fault's reason may be known only once it is served
                continue;
            counters[name + ".out_cycles"] += sum.out;
            counters[name + ".in_cycles"] += sum.in;
        }
    }

private:
    // Once guests are marked as domains, what the host itself runs virtualised is part of a trip.
    bool is_guest(u64 domain) {
        has_domains |= domain != MARK_HOST;
        return domain != MARK_HOST || !has_domains;
    }

    static constexpr std::array names{"",           "timer",       "device",    "shared_fault",
                                      "page_fault", "block_fault", "pool_fault"};
    static_assert(names.size() == EXIT_POOL_FAULT + 1);

    struct {
        u64 left = 0, known = 0, served = 0, reason = 0;
    } trip;
    struct Sum {
        u64 count, whole, out, in;
    };
    std::array<Sum, names.size()> sums{};
    u64 instructions_at_entry = 0;
    bool has_domains = false;
};

} // namespace teesim

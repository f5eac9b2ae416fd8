// Times one window of a machine that has been handed over, so that two back ends time the same
// work.
//
// Their counts of instructions differ, since interrupts and the faults of PMP's cached verdicts
// follow timing. So *work* is every instruction but those of machine mode's handlers for anything
// other than an ecall. The first back end to replay a window is given its bounds in instructions,
// and moves each to the next instruction of work. It names that by its pc and by how often the pc
// has been visited, which is how the second finds it.
#pragma once

#include <unordered_map>

#include "models/settings.h"
#include "sim/common/json.h"

namespace teesim {

class Replay {
public:
    explicit Replay(const Settings &settings) : given(settings.replay) {}

    bool wanted() const { return given.most_work != 0; }
    bool over() const { return wanted() && (bounds.size() == 2 || work > given.most_work); }

    // `cycle` leaves out the time in wfi.
    void retire(u64 pc, bool in_machine_mode, u64 cycle) {
        if (!wanted() || over())
            return;
        ++instructions;
        incidental &= in_machine_mode;
        if (incidental)
            return;
        ++work;
        Visits &visits = by_pc[pc];
        ++visits.all;
        visits.in_window += bounds.size();
        if (is_next_bound(pc, visits.all))
            bounds.push_back({{"pc", pc},
                              {"visit", visits.all},
                              {"cycles", cycle},
                              {"instructions", instructions},
                              {"work", work},
                              {"traps", traps}});
    }

    void trap(u64 cause) {
        constexpr u64 first_ecall = 8, last_ecall = 11;
        ++traps;
        incidental = cause < first_ecall || cause > last_ecall;
    }

    Json report() const {
        if (!wanted())
            return "null";
        Counters visits;
        for (const auto &[pc, counts] : by_pc)
            if (counts.in_window)
                visits[std::to_string(pc)] = counts.in_window;
        return object({{"bounds", array(bounds, counters)}, {"visits", counters(visits)}});
    }

private:
    struct Visits {
        u64 all = 0, in_window = 0;
    };

    bool is_next_bound(u64 pc, u64 visit) const {
        const u64 next = bounds.size();
        return given.pcs.empty() ? instructions >= given.instructions[next]
                                 : pc == given.pcs[next] && visit == given.visits[next];
    }

    ReplayGroup given;
    std::unordered_map<u64, Visits> by_pc;
    std::vector<Counters> bounds;
    u64 instructions = 0, work = 0, traps = 0;
    bool incidental = false;
};

} // namespace teesim

// Accesses that the hardware has let through, and that the checker would not. gem5's cores also
// translate on wrong paths, so one is a violation only when its instruction retires.
#pragma once

#include "sim/common/checker/violation.h"

namespace teesim {

// Which instruction made an access. A core that numbers its instructions gives the number.
struct Origin {
    u64 pc = 0, number = 0;
};

class Suspects {
public:
    // A fetch is for every instruction in `pcs`, and has no number.
    void add(Range pcs, u64 number, Violation violation) {
        const auto is_same = [&](const Suspect &each) {
            return each.pcs.base == pcs.base && each.number == number;
        };
        std::erase_if(held, is_same);
        held.push_back({pcs, number, std::move(violation)});
    }

    std::optional<Violation> note_commit(Origin origin) {
        std::erase_if(held, [&](const Suspect &each) {
            return each.number && each.number < origin.number; // it has been squashed
        });
        for (const Suspect &each : held)
            if (each.pcs.holds(origin.pc) && (!each.number || each.number == origin.number))
                return each.violation;
        return std::nullopt;
    }

    bool empty() const { return held.empty(); }
    void clear() { held.clear(); }

private:
    struct Suspect {
        Range pcs;
        u64 number;
        Violation violation;
    };

    std::vector<Suspect> held;
};

} // namespace teesim

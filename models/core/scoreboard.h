// What a pipeline in the manner of CVA6 adds to an in-order one.
//
// Instructions commit in order, two a cycle, and nothing is renamed: one that writes a register
// waits until the register's last writer commits. Multiplies, divides and system instructions share
// their port with the ALU. A system instruction is carried out as it commits.
#pragma once

#include <array>

#include "models/support/types.h"

namespace teesim {

struct Operation;

// Its times are in cycles from the present one.
class Scoreboard {
public:
    u32 delay(const Operation &operation) const;
    void pass(u8 cycles);
    // Gives the cycles until the result can be used.
    u32 issue(const Operation &operation, u32 latency);
    // Until the latest instruction could have issued, had it been able to commit at the soonest.
    u32 backlog() const { return excess(latest_commit, soonest_commit); }

    bool operator==(const Scoreboard &) const = default;

private:
    static constexpr u32 soonest_commit = 2;

    std::array<u8, 64> until_commit{}; // of each register's writer
    u16 latest_commit = 0;
    u16 port_wait = 0, multiply_wait = 0; // the second holds up everything but a multiply
    u16 commits_alone = false;            // the latest, so far
};

} // namespace teesim

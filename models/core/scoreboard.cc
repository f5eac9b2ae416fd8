#include "models/core/scoreboard.h"

#include <algorithm>

#include "models/core/pipeline.h"

namespace teesim {

namespace {

bool has_own_port(Kind kind) {
    return kind == Kind::Load || kind == Kind::Store || kind == Kind::Atomic ||
           (kind >= Kind::FpMove && kind <= Kind::FpDivideDouble);
}

} // namespace

u32 Scoreboard::delay(const Operation &operation) const {
    return std::max<u32>({until_commit[operation.destination],
                          has_own_port(operation.kind) ? u16{0} : port_wait,
                          operation.kind == Kind::Multiply ? u16{0} : multiply_wait});
}

void Scoreboard::pass(u8 cycles) {
    for (u8 &wait : until_commit)
        wait -= std::min(wait, cycles);
    for (u16 *wait : {&latest_commit, &port_wait, &multiply_wait})
        *wait = excess(*wait, cycles);
    commits_alone &= latest_commit != 0;
}

// A store or a system instruction can use only the first port, and the latter closes the second.
u32 Scoreboard::issue(const Operation &operation, u32 latency) {
    const Kind kind = operation.kind;
    const bool system = kind >= Kind::Alone, first_port = system || kind == Kind::Store;
    const u32 ready = system ? 1 : kind == Kind::Store ? 2 : latency;
    const u32 commit = std::max(ready + 1, u32{latest_commit} + (first_port || !commits_alone));
    commits_alone = commit != latest_commit && !system;
    latest_commit = std::min(commit, 254U);
    if (operation.destination)
        until_commit[operation.destination] = latest_commit;
    if (kind == Kind::Multiply)
        multiply_wait = 2;
    if (system || kind == Kind::Divide)
        port_wait = system ? latest_commit : latency;
    return system ? latest_commit + 1 : latency;
}

} // namespace teesim

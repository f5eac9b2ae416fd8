// The whole simulated machine, and what happens between stretches of instructions: marks, the
// timer, interrupts, and the ways in which a run ends.
#pragma once

#include "sim/spike/attribution.h"
#include "sim/spike/engine.h"
#include "sim/spike/hart.h"
#include "sim/spike/htif.h"
#include "sim/spike/watchdog.h"

namespace teesim {

class Machine {
public:
    explicit Machine(const Settings &settings);

    // Gives the way that the run ended: exit, trap-loop, asleep, or the key of the limit reached.
    std::string run();
    Totals totals() const;

    Ram ram;
    Board board;
    SharedLevels shared;
    Hart hart;
    Attribution attribution;
    std::optional<u64> exit_code;

private:
    void note_mark(i32 kind);
    const char *ending();
    bool sleep();
    u64 next_deadline() const;

    Htif htif;
    Watchdog watchdog;
    std::unique_ptr<Engine> engine;
    u64 instruction_limit, cycle_limit;
    u64 ownership_changes = 0;
};

} // namespace teesim

// The test bench: it clocks one core, serves its ports, and watches what it retires.
//
// This folder includes only models/, sim/common/ and the firmware's memory map.
#pragma once

#include "sim/common/measurement.h"
#include "sim/common/replay.h"
#include "sim/rtl/port.h"

namespace teesim {

constexpr std::array<std::pair<const char *, u64 Events::*>, 6> event_names{{
    {"l1i.misses", &Events::l1i_misses},
    {"l1d.misses", &Events::l1d_misses},
    {"itlb.misses", &Events::itlb_misses},
    {"dtlb.misses", &Events::dtlb_misses},
    {"walker.walks", &Events::walks},
    {"branch.mispredictions", &Events::mispredictions},
}};

class Machine {
public:
    explicit Machine(const Settings &settings);

    std::string run(); // gives the ending
    Members report(const std::string &ending);

    Clock clock;
    Board board;

private:
    struct PendingMark : Mark {
        u64 awaited; // as in FromCore
    };
    // Of an instruction that jumps to itself.
    struct Spin {
        u64 pc, privilege, since;
    };

    // machine.cc
    void run_cycle(const FromCore &from);
    void sleep(const FromCore &from);
    u64 alarm(const FromCore &from) const;
    bool ports_are_idle() const { return std::ranges::all_of(ports, &Port::is_idle); }
    const char *ending(const FromCore &from);

    // measurement.cc
    void retire(const Retired &retired, const FromCore &from);
    void take_trap(const FromCore &from);
    void settle_marks(const FromCore &from);
    void note_mark(const Mark &mark);
    void update_owner();
    Totals totals() const;

    const Settings &settings;
    Core core;
    ToCore to{};
    std::array<Port, 2> ports;

    Measurement measurement;
    Replay replay{settings};
    OwnerAccount owners;
    std::deque<PendingMark> marks; // whose operands have yet to come

    u64 pc, privilege = 3; // of the latest instruction
    u64 instructions = 0, exceptions = 0, interrupts = 0, ipis = 0, misaligned = 0, tlb_fences = 0;
    Events events{};

    Counters first_trap{{"cause", 0}, {"value", 0}, {"pc", 0}}; // of the latest row of traps
    u64 trap_row = 0;
    u64 quiet_cycles = 0; // since an instruction retired, or a sleep was skipped
    std::optional<Spin> spin;
};

} // namespace teesim

// The whole simulated machine, and what happens between stretches of instructions: marks, the
// timer, interrupts, and the ways in which a run ends.
//
// The Spike back end includes only models/ and sim/common/. From the bottom up:
//
//   libriscv/   Spike itself, behind an interface of our own
//   hart/       one Spike core joined to the models
//   engines/    what runs a hart's instructions: the reference engine, and the fast one
//   devices/    RAM, and the devices that use DMA
//   recorders/  traces of an enclave's regions, and what feeds a profile
//   debugging/  GDB's server, and the trace of instructions
#pragma once

#include "sim/common/htif.h"
#include "sim/common/injector/injector.h"
#include "sim/common/kernel_watches.h"
#include "sim/common/measurement.h"
#include "sim/common/replay.h"
#include "sim/spike/debugging/debugging.h"
#include "sim/spike/devices/peripherals.h"
#include "sim/spike/handovers.h"
#include "sim/spike/hart/checked_hart.h"
#include "sim/spike/harts.h"
#include "sim/spike/recorders/accesses.h"

namespace teesim {

class Machine {
public:
    explicit Machine(const Settings &settings);

    // Gives the way that the run ended: exit, violation, trap-loop, asleep, panic, handed-over,
    // replayed, htif-block, or the key of a limit.
    std::string run();
    Totals totals() const;
    void save(); // all but RAM, as sim/common/saved_machine.h describes
    // No hart's time goes back, and neither does this.
    u64 now() const { return std::max(latest_event, harts.current->hart.clock.now()); }

    Ram ram;
    Console console;
    Board board;
    SharedLevels shared;
    Harts harts;
    Peripherals peripherals;
    Checker checker;
    Measurement measurement;
    std::optional<AccessRecorder> accesses;
    Replay replay;
    std::optional<u64> exit_code;

private:
    GuestMemory memory_under_attack();
    std::vector<ProtectionStack *> protections();
    bool begin_turn();
    const char *take_turn(HartSlot &slot);
    void run_to_deadline(HartSlot &slot);
    void attend(HartSlot &slot);
    void note_mark(Hart &hart, i32 kind);
    void follow_measurement();
    const char *ending(HartSlot &slot);
    u64 next_deadline(const HartSlot &slot) const;

    std::deque<CheckedHart> checked_harts;
    Handovers handovers;
    Htif htif;
    Injector injector;
    IdleWatch idle_watch;
    PanicWatch panic_watch;
    Alarms alarms;
    Debugging debugging;
    u64 instruction_limit, cycle_limit;
    bool has_our_monitor;
    u64 latest_event = 0;
};

} // namespace teesim

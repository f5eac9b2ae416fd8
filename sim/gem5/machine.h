// The machine around gem5's cores: the marks, which core should run, and how the run ends.
//
// This folder includes only models/, sim/common/ and the firmware's memory map, so it is compiled
// and tested without gem5. Only adapter/ sees gem5's headers.
#pragma once

#include <deque>

#include "sim/common/injector/injector.h"
#include "sim/common/kernel_watches.h"
#include "sim/common/replay.h"
#include "sim/gem5/board.h"
#include "sim/gem5/engine.h"
#include "sim/gem5/hart.h"

namespace teesim {

class Machine {
public:
    Machine(Settings settings, Simulator &simulator);

    u64 now() const { return cycles_before + simulator.now(); }

    void power_on(); // or goes on from where another back end has saved it
    void note_instruction(Hart &hart, bool in_machine_mode);
    void note_mark(Hart &hart, const Mark &mark);
    void note_store(const Hart &hart, Range bytes); // that may be on its way
    void note_sleep();
    void end(const std::string &reason); // the first reason stands
    void note_switch();
    Totals totals();
    void write_report(); // the caches have been written back

    const Settings settings;
    Simulator &simulator;
    const GuestMemory memory;
    Console console;
    Board board;
    std::optional<TweakTags> tags; // while an access can fail authentication
    std::optional<Engine> engine;
    std::deque<Hart> harts;
    Replay replay;
    Measurement measurement;
    Checker checker;

    bool detailed = false, wants_detail = false;
    std::string ending;
    std::optional<u64> exit_code;

private:
    GuestMemory memory_for_checker();
    void resume();
    void choose_core();
    void ring();
    void poll();

    std::deque<CheckedHart> checked_harts;
    std::vector<std::deque<Range>> monitor_stores; // by hart: its latest in machine mode
    Htif htif;
    std::optional<Injector> injector;
    IdleWatch idle_watch;
    PanicWatch panic_watch;
    u64 polls_left = 0, instructions_left;
    u64 cycles_before = 0; // on another back end
    const Hart *latest = nullptr;
};

} // namespace teesim

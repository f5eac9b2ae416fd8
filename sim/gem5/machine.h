// What gem5's objects of ours share: the marks, which core should run, and how the run ends.
//
// This folder puts the models into gem5, and includes only gem5's headers, models/, sim/common/ and
// the firmware's memory map.
#pragma once

#include <deque>

#include "sim/system.hh"

#include "models/memory/encryption/encryption.h"
#include "sim/common/htif.h"
#include "sim/common/measurement.h"
#include "sim/common/replay.h"
#include "sim/gem5/hart.h"

namespace teesim {

class Machine {
public:
    explicit Machine(Settings settings);

    u64 now() const { return gem5::curTick() / period; }
    u64 timer() const;
    void set_timer(u64 time);
    u64 cycle_of_timer(u64 time) const; // the first at which it shows that, or `never`

    void power_on();
    void note_instruction(Hart &hart, u64 pc, bool in_machine_mode);
    void note_mark(Hart &hart, i32 kind);
    void note_store(Range bytes);        // that may be on its way
    void end(const std::string &reason); // the first reason stands
    void note_switch();
    void write_report(); // the caches have been written back

    static constexpr u64 never = u64{1} << 44;

    const Settings settings;
    const Range ram;
    const u64 period; // in gem5's ticks
    gem5::System *system = nullptr;
    Console console;
    std::optional<TweakTags> tags;
    Dram engines_dram; // times an engine's own requests, which gem5's memory could not answer at
                       // once
    std::optional<Encryption> encryption;
    std::deque<Hart> harts;
    Replay replay;
    Measurement measurement;

    bool detailed = false, wants_detail = false;
    std::string ending;
    std::optional<u64> exit_code;

private:
    u8 *bytes() const;
    Totals totals();
    GuestMemory memory();
    void choose_core();
    void poll_htif();

    Htif htif;
    gem5::EventFunctionWrapper next_poll{[this] { poll_htif(); }, "htif"};
    u64 polls_left = 0;
    const bool times_setup;
    const u64 frequency, timer_frequency;
    u64 instructions_left;
    const Hart *latest = nullptr;
    u64 timer_offset = 0;
};

} // namespace teesim

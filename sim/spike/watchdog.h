// Notices a guest that will never end.
#pragma once

#include <set>

#include "sim/spike/hart/hart.h"

namespace teesim {

u64 hash_registers(const Hart &hart);
u64 hash_memory(const Hart &hart); // that is in its data cache

// Whether a timer may yet end a spin. Our runtime and our host tick for ever, so the runtime marks
// its programs' timers. Of any other software, a hart's timer is all that is known.
class Alarms {
public:
    Alarms(const std::set<u16> &marked, bool all_are_marked)
        : marked(marked), all_are_marked(all_are_marked) {}

    bool any_set() const { return !marked.empty(); }
    bool may_interrupt(const Hart &hart) const;

private:
    const std::set<u16> &marked;
    bool all_are_marked;
};

// For a hart that spins. A few times in each `patience` it notes the registers and the memory in
// the data cache, and watches the next few thousand checkpoints for both to come back. The hart is
// stuck when every probe for that long finds it in the same cycle. One that watches the clock, or
// that an alarm may interrupt, is not.
//
// Our own monitor is also stuck, whatever it counts meanwhile, when for that long no probe sees an
// instruction retire below machine mode and nothing misses in the data cache.
class Watchdog {
public:
    // With a patience of 0 it never looks.
    Watchdog(const Hart &hart, u64 patience, bool own_monitor)
        : hart(hart), own_monitor(own_monitor), interval(patience / probes),
          due(patience ? interval : ~u64{0}) {}

    // The cycle at which it next wants to look; during a probe that is in the past.
    u64 next_look() const { return due; }
    // True at the end of each probe that finds the hart stuck.
    bool finds_stuck(const Alarms &alarms);
    bool last_found_stuck() const { return std::max(repeats, idle_probes) >= probes; }

private:
    static constexpr unsigned probes = 4, most_looks = 4096, most_returns = 8;

    void note_progress();
    bool end_probe(std::optional<u64> cycle);

    const Hart &hart;
    bool own_monitor;
    u64 interval, due;
    unsigned looks = 0, returns = 0, repeats = 0;
    u64 first_registers = 0, first_memory = 0;
    u64 least_registers = 0; // names a cycle, wherever in it the probe began
    std::optional<u64> previous_cycle;
    bool progressed = false;
    unsigned idle_probes = 0;
    u64 misses = 0;
    std::optional<u64> left_monitor_at; // in instructions, if the last look was below it
};

} // namespace teesim

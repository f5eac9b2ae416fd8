// Notices a guest that will never end.
#pragma once

#include <set>

#include "sim/common/console.h"
#include "sim/spike/hart/hart.h"

namespace teesim {

u64 hash_registers(const Hart &hart);
u64 hash_memory(const Hart &hart); // that is in its data cache

// Whether a timer may yet end a spin. Our runtime and our host tick for ever, so the runtime marks
// its programs' timers. Of any other software, a hart's timer is all that is known.
class Alarms {
public:
    explicit Alarms(bool all_are_marked) : all_are_marked(all_are_marked) {}

    void note(u64 enclave, bool is_set);
    bool any_set() const { return !set.empty(); }
    bool may_interrupt(const Hart &hart) const;

private:
    bool all_are_marked;
    std::set<u16> set;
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

// Notices a kernel that has nothing to do but take its ticks, as at a prompt that nobody answers.
class IdleWatch {
public:
    // With a patience of 0 it never does.
    explicit IdleWatch(u64 patience) : patience(patience) {}

    // `busy` is the cycles so far outside wfi, and `printed` the characters.
    bool finds_idle(u64 now, u64 busy, u64 printed) {
        if (printed != quiet.printed || busy - quiet.busy > patience / 100)
            quiet = {now, busy, printed};
        return patience && excess(now, quiet.since) >= patience;
    }

private:
    u64 patience;
    struct {
        u64 since = 0, busy = 0, printed = 0;
    } quiet;
};

// Notices the last line of Linux's panic, after which the kernel only counts time for ever.
class PanicWatch {
public:
    void see(char character) {
        ended |= last_line.seen() && character == '\n';
        last_line.see(character);
    }
    bool finds_panic() const { return ended; }

private:
    TextWatch last_line{"---[ end Kernel panic - not syncing"};
    bool ended = false;
};

} // namespace teesim

// Notices a guest that spins without getting anywhere.
//
// A few times in each `patience`, it collects the registers at thousands of checkpoints in a row.
// A loop that will end has a counter or a pointer, which shows as ever new values. A guest is stuck
// when every probe for that long finds the same small set of states.
#pragma once

#include <set>
#include <string_view>
#include <utility>

#include "sim/spike/spike.h"

namespace teesim {

class Watchdog {
public:
    // With a patience of 0 it never looks.
    explicit Watchdog(u64 patience)
        : interval(patience / probes), due(patience ? interval : ~u64{0}) {}

    // The cycle at which it next wants to look; during a probe that is in the past.
    u64 next_look() const { return due; }

    bool finds_stuck(const Core &core, u64 now) {
        if (now < due)
            return false;
        states.insert(core.pc ^ hash(core.x, 32) ^ hash(core.f, 64));
        if (++looks < looks_per_probe && states.size() <= most_states)
            return false;
        repeats = states.size() <= most_states && states == previous ? repeats + 1 : 0;
        previous = std::exchange(states, {});
        looks = 0;
        due = now + interval;
        return repeats >= probes;
    }

private:
    static constexpr unsigned probes = 4, looks_per_probe = 4096, most_states = 512;

    static u64 hash(const u64 *words, unsigned count) {
        return std::hash<std::string_view>{}({reinterpret_cast<const char *>(words), count * 8});
    }

    u64 interval, due;
    unsigned looks = 0, repeats = 0;
    std::set<u64> states, previous;
};

} // namespace teesim

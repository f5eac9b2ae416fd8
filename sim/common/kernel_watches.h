// The ways in which a kernel stops without powering off.
#pragma once

#include "sim/common/console.h"

namespace teesim {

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

// Holds one hart's accesses to the seals of RAM. Without RVAS all of them have the normal tweak,
// and so only what has been tampered with fails.
#pragma once

#include "models/rvas/rvas.h"
#include "models/rvas/tweak_cache.h"

namespace teesim {

class Hart;

class Shield {
public:
    Shield(const Settings &settings, Hart &hart, Seals &seals);

    // What becomes of an access to the virtual `bytes` that the MMU has allowed. Asking again
    // changes nothing more.
    Translation authenticate(Translation found, Privilege privilege, Range bytes, Access access);
    void report(Counters &counters) const;

    Seals &seals;
    std::optional<Rvas> rvas;
    std::optional<TweakCache> tweak_cache;
    u64 exceptions = 0;

private:
    bool open(Range line, const Tweak &tweak, Access access);

    Hart &hart;
    u64 initialised_lines = 0;
};

} // namespace teesim

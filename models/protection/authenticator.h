// Holds one hart's accesses to the tweak tags of RAM. Without RVAS all of them have the normal
// tweak, and so only what has been tampered with fails.
#pragma once

#include <optional>

#include "models/protection/rvas.h"

namespace teesim {

class Authenticator {
public:
    // `clear` zeroes a line of RAM.
    Authenticator(const Settings &settings, TweakTags &tags, std::function<void(Range)> clear);

    // What becomes of an access to the virtual `bytes` that the MMU has allowed. Asking again
    // changes nothing more.
    Translation authenticate(Translation found, Privilege privilege, Range bytes, Access access);
    // Whether such an access gives its line a tweak, and so must not be made on speculation.
    bool retags(Access access) const {
        return access == Access::Store && rvas && rvas->initialises();
    }
    void report(Counters &counters) const;

    TweakTags &tags;
    std::optional<Rvas> rvas;
    u64 exceptions = 0;

private:
    bool open(Range line, const Tweak &tweak, Access access);

    std::function<void(Range)> clear;
    u64 initialised_lines = 0;
};

} // namespace teesim

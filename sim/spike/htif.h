// The part of Spike's host-target interface that test programs use: exit, and console output by
// character or by write(). Nothing here can reach a host file.
#pragma once

#include "models/settings.h"
#include "sim/spike/ram.h"
#include <optional>

namespace teesim {

class Htif {
public:
    Htif(const Settings &settings, Ram &ram);

    // Serves the command in tohost, if there is one, and gives the exit code if it asks to stop.
    std::optional<u64> serve();

    const Range tohost; // empty if the firmware has none

private:
    std::optional<u64> system_call(u64 block);

    Ram &ram;
    u64 fromhost;
};

} // namespace teesim

// Spike's processor, as a Core sets it up.
#pragma once

#include "sim/spike/libriscv/devices.h"

namespace teesim {

struct Core::Processor : processor_t {
    Processor(const Settings &settings, Board::Devices &devices, unsigned id);
};

} // namespace teesim

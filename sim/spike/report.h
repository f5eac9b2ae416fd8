// How a run ended and what it measured, as JSON for the harness.
#pragma once

#include <ostream>

#include "sim/spike/machine.h"

namespace teesim {

void write_report(std::ostream &out, Machine &machine, const std::string &ending);

} // namespace teesim

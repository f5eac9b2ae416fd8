// Charges a profile for each stretch between two checkpoints.
#pragma once

#include "sim/spike/hart/hart.h"

namespace teesim {

template <typename Work> void profiling(Profile &profile, Hart &hart, Work work) {
    Profile::Cost *cost = &profile.at(hart.owners, hart.core.pc);
    Profile::Cost before{hart.clock.now(), hart.instructions};
    const auto charge = [&] {
        cost->cycles += hart.clock.now() - std::exchange(before.cycles, hart.clock.now());
        cost->instructions +=
            hart.instructions - std::exchange(before.instructions, hart.instructions);
    };
    const auto at_checkpoint = [&] {
        charge();
        cost = &profile.at(hart.owners, hart.core.pc);
    };
    hart.on_checkpoint = std::ref(at_checkpoint);
    work();
    hart.on_checkpoint = nullptr;
    charge();
}

} // namespace teesim

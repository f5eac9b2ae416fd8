// One who watches single instructions, and changes no cycle.
#pragma once

#include "sim/spike/libriscv/spike.h"

namespace teesim {

class Hart;
struct Step;

class Observer {
public:
    virtual ~Observer() = default;

    // Whether it has to hear of an instruction among these addresses. It may hear of others too.
    virtual bool wants(Range code) const = 0;

    // Once it has been fetched. This may change the hart's registers, its pc, and memory.
    virtual void before(Hart & /*hart*/, const Step & /*step*/) {}
    virtual void retired(Hart & /*hart*/, const Step & /*step*/) {}
    // It hears of every trap, while the pc is still where that struck.
    virtual void trapping(Hart & /*hart*/, Trap /*trap*/) {}
};

} // namespace teesim

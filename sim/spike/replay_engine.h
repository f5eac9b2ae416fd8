// The reference engine, which also tells a Replay of each instruction and trap.
#pragma once

#include "sim/common/replay.h"
#include "sim/spike/engines/reference_engine.h"

namespace teesim {

class ReplayEngine final : public Engine {
public:
    ReplayEngine(Hart &hart, Replay &replay) : hart(hart), replay(replay), reference(hart) {
        hart.on_event = [&replay](Event event) {
            if (event.kind == Event::Trap)
                replay.trap(event.first);
        };
    }

    void run() override {
        while (!step() || (hart.runs_on() && !replay.over())) {
        }
    }
    void drain() override { reference.drain(); }

private:
    bool step() {
        const u64 pc = hart.core.pc, retired = hart.instructions;
        const bool in_machine_mode = hart.fetch_context.privilege == Privilege::Machine;
        const bool checkpoint = reference.step();
        if (hart.instructions != retired)
            replay.retire(pc, in_machine_mode, busy_cycles(hart.clock));
        return checkpoint;
    }

    Hart &hart;
    Replay &replay;
    ReferenceEngine reference;
};

} // namespace teesim

// Runs each instruction through Spike's own code and through every model, with no shortcut.
#pragma once

#include "sim/spike/engines/engine.h"
#include "sim/spike/hart/hart.h"

namespace teesim {

class ReferenceEngine final : public Engine {
public:
    explicit ReferenceEngine(Hart &hart) : hart(hart), timing(*hart.timing) {}

    void run() override;
    void drain() override { timing.drain(); }

    // Runs one instruction, and says whether a checkpoint follows it.
    bool step();

private:
    std::optional<Trap> fetch(u32 &bits, u64 &physical);
    std::optional<Trap> execute(const Step &step);

    Hart &hart;
    CoreTiming &timing;
};

} // namespace teesim

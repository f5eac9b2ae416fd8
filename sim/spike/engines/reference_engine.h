// Runs each instruction through Spike's own code and through every model, with no shortcut.
#pragma once

#include "sim/spike/engines/engine.h"
#include "sim/spike/hart/hart.h"

namespace teesim {

class ReferenceEngine final : public Engine {
public:
    explicit ReferenceEngine(Hart &hart) : hart(hart) {}

    void run() override;
    void drain() override;

    // Runs one instruction, and says whether a checkpoint follows it.
    bool step();

    PipelineState state;

private:
    std::optional<Trap> fetch(u32 &bits);
    std::optional<Trap> execute(const Step &step);
    void retire(const Step &step);

    Hart &hart;
};

} // namespace teesim

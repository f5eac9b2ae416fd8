// Makes x86-64 code for a block. The code computes values and takes the settled shortcuts, and
// leaves every event that would change a cache or a TLB to the slow paths.
#pragma once

#include "sim/spike/engines/fast/host/emitter.h"

namespace teesim {

class Translator {
public:
    Translator(const Hart &hart, const Frame &frame, Needs needs, const SlowPaths &slow_paths);

    Block translate(std::span<const Step> steps);
    static void aim(NearJump jump, const Entrances &next);

    // Runs host code from `first`, until a slow path gives it leave().
    void enter(const Hart &hart, HostCode first) const {
        code.thunks.enter(x86::base_of(hart), first);
    }
    HostCode leave() const { return code.thunks.leave; }
    HostCode arrive() const { return code.thunks.arrive; } // see SlowPaths

    bool full() const;
    void clear();

private:
    void translate(const Step &step, u32 index);

    const SlowPaths slow_paths;
    LazyArray<u8> buffer;
    x86::Emitter code;
};

} // namespace teesim

// Host code does floating point on the host's own unit, whose sticky flags then stand for fflags.
// That begins once Spike has run such an instruction, and ends at a trap or at the deadline. So
// integer code pays nothing for it.
#pragma once

#include <xmmintrin.h>

#include "sim/spike/engines/fast/frame.h"

namespace teesim {

class HostFpu {
public:
    HostFpu(Core &core, Frame &frame) : core(core), frame(frame) {}

    void begin() {
        frame.computes_fp = core.fp_state_dirty() && core.rounds_to_nearest();
        status = _MM_MASK_MASK;
    }
    // After Spike has run what may have changed the state.
    void review() {
        if (!frame.moves_fp && !frame.computes_fp)
            return;
        frame.moves_fp = core.fp_state_dirty();
        frame.computes_fp &= frame.moves_fp && core.rounds_to_nearest();
        if (fflags_of(status) & ~core.fp_flags())
            status = _MM_MASK_MASK;
    }
    void end() { frame.computes_fp = frame.moves_fp = false; }

    // These two bracket each slow path, whose own arithmetic must raise no flag of the guest's.
    void collect() {
        if (frame.computes_fp && _mm_getcsr() != status) [[unlikely]]
            core.raise_fp_flags(fflags_of(status = _mm_getcsr()));
    }
    void resume() const {
        if (frame.computes_fp && _mm_getcsr() != status) [[unlikely]]
            _mm_setcsr(status);
    }

private:
    static u8 fflags_of(u32 status) {
        u8 flags = 0;
        for (const u32 flag : {_MM_EXCEPT_INVALID, _MM_EXCEPT_DIV_ZERO, _MM_EXCEPT_OVERFLOW,
                               _MM_EXCEPT_UNDERFLOW, _MM_EXCEPT_INEXACT})
            flags = flags << 1 | ((status & flag) != 0);
        return flags;
    }

    Core &core;
    Frame &frame;
    u32 status = 0; // MXCSR, as host code last left it
};

} // namespace teesim

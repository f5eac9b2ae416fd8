// Host code does floating point on the host's own unit, whose sticky flags then stand for fflags.
// Reading those flags takes longer than most slow paths, so the unit is only leased. A lease begins
// once Spike has run such an instruction, and host code renews it with each one. It ends at a trap,
// at the deadline, or after a few slow paths, so integer code pays nothing for it.
#pragma once

#include <xmmintrin.h>

#include "sim/spike/engines/fast/frame.h"

namespace teesim {

class HostFpu {
public:
    HostFpu(Core &core, Frame &frame) : core(core), frame(frame) {}

    void begin() {
        const bool may = core.fp_state_dirty() && core.rounds_to_nearest();
        frame.fp_lease = may ? Frame::longest_fp_lease : 0;
        status = _MM_MASK_MASK;
    }
    // After Spike has run what may have changed the state.
    void review() {
        if (!frame.moves_fp && !frame.fp_lease)
            return;
        frame.moves_fp = core.fp_state_dirty();
        if (!frame.moves_fp || !core.rounds_to_nearest())
            frame.fp_lease = 0;
        if (fflags_of(status) & ~core.fp_flags())
            status = _MM_MASK_MASK;
    }
    void end() {
        frame.moves_fp = false;
        frame.fp_lease = 0;
    }

    // These two bracket each slow path, whose own arithmetic must raise no flag of the guest's.
    void collect() {
        if (!frame.fp_lease)
            return;
        --frame.fp_lease;
        if (_mm_getcsr() != status) [[unlikely]]
            core.raise_fp_flags(fflags_of(status = _mm_getcsr()));
    }
    void resume() const {
        if (frame.fp_lease && _mm_getcsr() != status) [[unlikely]]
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

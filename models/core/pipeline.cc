#include "models/core/pipeline.h"

#include <algorithm>

namespace teesim {

namespace {

enum Pipe : u16 { EitherPipe = 0, MemoryPipe = 1, BranchPipe = 2 };

Pipe pipe_of(Kind kind) {
    if (kind == Kind::Alu)
        return EitherPipe;
    return kind == Kind::Load || kind == Kind::Store ? MemoryPipe : BranchPipe;
}

bool reads_late(const Operation &operation, unsigned source) {
    if (operation.sources[source] >= first_fp_register)
        return false;
    return operation.kind == Kind::Alu || operation.kind == Kind::Branch ||
           (operation.kind == Kind::Store && source == 1);
}

u32 pass(PipelineState &state, u32 cycles) {
    if (cycles == 0)
        return 0;
    const u8 passed = std::min(cycles, u32{255});
    for (u8 &wait : state.wait)
        wait -= std::min(wait, passed);
    for (u16 &wait : state.divider_wait)
        wait = excess(wait, cycles);
    state.store_wait = excess(state.store_wait, cycles);
    if (state.store_wait == 0)
        state.stored_at = 0;
    state.just_written = state.issued = state.pipes_taken = 0;
    return cycles;
}

} // namespace

Pipeline::Pipeline(const Settings &settings)
    : width(settings.core.width), trap_cycles(settings.trap.cycles + settings.trap.extra_cycles),
      late_stages(settings.core.late_stages), divide_bits(settings.core.divide_bits),
      store_to_load(settings.core.store_to_load_cycles) {
    latency.fill(1);
    for (const auto &[kind, cycles] : {
             std::pair{Kind::Load, settings.core.load_cycles},
             {Kind::Multiply, settings.core.multiply_cycles},
             {Kind::Divide, settings.core.divide_cycles},
             {Kind::FpMove, settings.fpu.move_cycles},
             {Kind::FpConvert, settings.fpu.convert_cycles},
             {Kind::FpSingle, settings.fpu.single_cycles},
             {Kind::FpDouble, settings.fpu.double_cycles},
             {Kind::FpDivideSingle, settings.fpu.divide_single_cycles},
             {Kind::FpDivideDouble, settings.fpu.divide_double_cycles},
             {Kind::Atomic, settings.core.atomic_cycles},
             {Kind::CsrWrite, settings.core.csr_write_cycles},
             {Kind::TlbFence, settings.core.fence_cycles},
             {Kind::FetchFence, settings.core.fence_cycles},
             {Kind::TrapReturn, settings.trap.return_cycles},
         })
        latency[static_cast<u8>(kind)] = cycles;
    redirect_bubbles = {0, 0, static_cast<u32>(settings.branch.decode_cycles),
                        static_cast<u32>(settings.branch.mispredict_cycles)};
}

u32 Pipeline::issue(PipelineState &state, const Operation &operation) const {
    const Pipe pipe = pipe_of(operation.kind);
    u32 delay = state.issued == width || state.pipes_taken & pipe;
    u32 until_early = 0;
    for (unsigned source = 0; source < operation.sources.size(); ++source) {
        const u8 reg = operation.sources[source];
        const u32 wait = state.wait[reg];
        until_early = std::max(until_early, wait);
        const u32 needed = excess(wait, reads_late(operation, source) ? late_stages : 0);
        delay = std::max({delay, needed, static_cast<u32>(state.just_written >> reg & 1)});
    }
    if (divides(operation.kind))
        delay = std::max<u32>(delay, state.divider_wait[divider_of(operation.kind)]);
    const u32 place = operation.sources[0] << 16 | operation.offset;
    if (operation.kind == Kind::Load && place == state.stored_at)
        delay = std::max(delay, state.store_wait);
    pass(state, delay);
    if (operation.kind == Kind::Store && store_to_load > 1) {
        state.stored_at = place;
        state.store_wait = store_to_load;
    }

    ++state.issued;
    state.pipes_taken |= pipe;
    const bool ran_late = until_early > delay;
    const u32 ready = latency[static_cast<u8>(operation.kind)] + (ran_late ? late_stages : 0);
    if (divides(operation.kind))
        state.divider_wait[divider_of(operation.kind)] = ready;
    if (operation.destination) {
        state.wait[operation.destination] = ready;
        state.just_written |= u64{1} << operation.destination;
    }
    return delay;
}

// Nothing issues beside a taken branch.
u32 Pipeline::redirect(PipelineState &state, Redirect redirect) const {
    return redirect == Redirect::None ? 0 : pass(state, 1 + bubbles(redirect));
}

u32 Pipeline::drain(PipelineState &state) {
    u8 longest = state.issued > 0;
    for (const u8 wait : state.wait)
        longest = std::max(longest, wait);
    const u32 cycles = std::max<u32>(longest, std::ranges::max(state.divider_wait));
    state = {};
    return cycles;
}

u32 Pipeline::divide_cycles(u64 dividend, u64 divisor) const {
    return excess(__builtin_clzll(divisor | 1), __builtin_clzll(dividend | 1)) / divide_bits;
}

} // namespace teesim

// One hart: a Spike core joined to the hardware models. Both engines drive it through these
// calls, so they can differ only in what the fast one skips.
#pragma once

#include "models/pipeline.h"
#include "sim/spike/instruction.h"
#include "sim/spike/spike.h"

namespace teesim {

// An instruction that is ready to run.
struct Step : Instruction {
    u64 pc;
    Core::Semantics semantics;
};

class Hart {
public:
    Hart(const Settings &settings, Board &board, Ram &ram, SharedLevels &shared, unsigned id);

    Step prepare(u32 bits, u64 pc) const { return {decode(bits), pc, core.decode(bits)}; }

    // Each of these has Spike run the instruction, and leaves any trap for take().
    std::optional<Trap> execute(const Step &step);
    std::optional<Trap> execute_alone(const Step &step); // the pipeline has drained

    // The pipeline has drained, and the core's pc is where the trap struck.
    void take(Trap trap);

    // `op` is the step's, and apart so that a caller can make it a constant.
    Redirect predict(Op op, const Step &step, u64 next_pc);

    // Brings the timer, or mcycle and minstret, up to the clock.
    void settle_timer();
    void settle_counters() { settle_counters(core.inhibited_counters()); }
    // When the timer interrupt will be raised, if that is still to come.
    std::optional<u64> timer_due() const;

    // Makes the engine return at the end of this instruction.
    void interrupt_engine() { deadline = 0; }

    Counters counters() const;

    Clock clock;
    u64 deadline = 0; // an engine returns at its first checkpoint from this cycle on
    u64 instructions = 0;
    Predictor predictor;
    const Pipeline pipeline;
    Ram &ram;
    FirstLevel l1i, l1d;
    Pmp pmp;
    Mmu mmu;
    Core core;

    Context fetch_context, data_context;
    u64 context_version = 0, pmp_version = 0;

    // What the machine attends to when the engine returns.
    std::optional<i32> mark;
    Range doorbell{0, 0}; // a store to here interrupts the engine

    // Traps in a row with no instruction retired between them, and the one that began the row.
    struct {
        u64 length = 0, instructions = 0, pc = 0;
        Trap first{};
    } trap_row;

    std::function<void(Range)> on_store = [](Range) {};

private:
    Translation access(Range bytes, Access access);
    void refresh_context();
    void reload_pmp();
    void settle_counters(u64 inhibit);
    void fence_tlb(const Step &step);

    Board &board;
    unsigned id;
    u64 frequency, timer_frequency;
    u32 device_cycles;
    std::vector<Pmp::Registers> pmp_registers;
    bool pmp_stale = false;
    u64 settled_ticks = 0, settled_cycles = 0, settled_instructions = 0;
    u64 exceptions = 0, interrupts = 0;
};

[[gnu::always_inline]] inline Redirect Hart::predict(Op op, const Step &step, u64 next_pc) {
    const u64 following = step.pc + step.length;
    if (op == Op::Branch)
        return predictor.branch(step.pc, next_pc != following);
    if (op != Op::Jump && op != Op::JumpRegister)
        return Redirect::None;
    const auto links = [](u8 reg) { return reg == 1 || reg == 5; };
    if (links(step.rd()))
        predictor.call(following);
    else if (links(step.rs1()))
        return predictor.return_to(next_pc);
    return op == Op::Jump ? predictor.jump(step.pc) : predictor.indirect(step.pc, next_pc);
}

} // namespace teesim

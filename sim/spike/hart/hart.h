// One hart: a Spike core joined to the hardware models. Both engines drive it through these
// calls, so they can differ only in what the fast one skips.
//
// hart.cc has accesses and plain instructions, privileged.cc has system instructions and traps, and
// wrong_path.cc has what is fetched in vain.
#pragma once

#include "models/core/refill_in_vain.h"
#include "models/core/run_ahead.h"
#include "models/core/timing.h"
#include "models/memory/tweak_cache.h"
#include "sim/common/recorders.h"
#include "sim/spike/hart/exits.h"
#include "sim/spike/hart/instruction.h"
#include "sim/spike/hart/observer.h"

namespace teesim {

class Checker;

// An instruction that is ready to run.
struct Step : Instruction {
    u64 pc, physical;
    Core::Semantics semantics;
};

class Hart {
public:
    // `tags` is null unless an access can fail authentication.
    Hart(const Settings &settings, Board &board, Ram &ram, SharedLevels &shared, TweakTags *tags,
         unsigned id);

    Step prepare(u32 bits, u64 pc, u64 physical) const;
    // For the instruction at `physical`, which has `index` before it.
    void fetch_line(Line line, u64 physical, u64 index) {
        u32 cycles = l1i.access_line(line, false);
        if (refill_in_vain)
            cycles += refill_in_vain->wait(line, cycles);
        access_clock.stall(Stall::Icache,
                           cycles && run_ahead ? run_ahead->miss(cycles, physical, index) : cycles);
    }
    Translation translate(const Context &context, Range bytes, Access access) {
        return protection.authenticate(mmu.translate(context, bytes, access), context.privilege,
                                       bytes, access);
    }

    // Each of these has Spike run the instruction, and leaves any trap for take().
    std::optional<Trap> execute(const Step &step);       // inside executing()
    std::optional<Trap> execute_alone(const Step &step); // the pipeline has drained

    // Gives the IterativeUnit its operand, as execute() does.
    void load_multiply(const Step &step, u64 first) {
        timing->unit.load_multiply(first, step.word ? 32 : 64, step.funct3 != 0);
    }

    // The pipeline has drained, and the core's pc is where the trap struck.
    void take(Trap trap);

    // `op` is the step's, and apart so that a caller can make it a constant.
    Redirect predict(Op op, const Step &step, u64 next_pc);
    bool follows_wrong_paths() const { return run_ahead || refill_in_vain; }
    // Once the step and its redirect have been timed.
    void recover(Redirect redirect, const Step &step, u64 next_pc) {
        if (redirect == Redirect::Mispredicted && follows_wrong_paths())
            abandon_path(step, next_pc);
    }
    // Ahead of take(), for a System step that has trapped.
    void recover_from_trap(const Step &step) {
        if (refill_in_vain)
            abandon_path(step, step.pc);
    }

    // Brings the timer, or mcycle and minstret, up to the clock.
    void settle_timer();
    void settle_counters() { settle_counters(core.inhibited_counters()); }
    // The cycle from which the timer interrupt is raised, unless that is out of all reach.
    std::optional<u64> timer_due() const;

    // Ends a wfi, no sooner than `cycle`.
    void wake(u64 cycle);
    void enter_domain(u64 next);
    void announce(Event event) const {
        if (on_event)
            on_event(event);
    }

    bool is_monitors(const Context &context) const {
        return context.privilege == Privilege::Machine ||
               (has_hypervisor && context.privilege == Privilege::Supervisor &&
                !context.virtualised);
    }
    bool in_monitor() const { return is_monitors(fetch_context); }
    // Shows the checker an access that the hardware has let through.
    void witness(const Context &context, Access access, u64 address, Range physical);
    // Whether the checker would object to no such access in the page around `physical`.
    bool may_skip_witness(const Context &context, Access access, u64 physical) const;
    // The fast engine then asks again about every page.
    void forget_verdicts() { ++protection_version; }

    bool watches(u64 pc) const { return pc == watched[0] || pc == watched[1]; }
    bool checkpoint_follows(const Step &step) const {
        return step.ends_block() || ends_page(step.pc, step.length) ||
               watches(step.pc + step.length);
    }
    // Whether an engine goes past the checkpoint that it has reached.
    bool runs_on() const {
        const bool does = clock.now() < deadline && !watches(core.pc);
        if (does && on_checkpoint)
            on_checkpoint();
        return does;
    }

    bool is_observed(Range code) const {
        return std::ranges::any_of(observers, [code](Observer *each) { return each->wants(code); });
    }

    // Makes the engine return at the end of this instruction.
    void interrupt_engine() { deadline = 0; }

    Counters counters() const;

    const unsigned id;
    Clock clock;
    u64 deadline = 0; // an engine returns at its first checkpoint from this cycle on
    u64 instructions = 0;
    Predictor predictor;
    const Pipeline pipeline;
    const std::unique_ptr<CoreTiming> timing;
    Clock &access_clock; // the timing's
    Ram &ram;
    FirstLevel l1i, l1d;
    std::optional<RunAhead> run_ahead;          // with a scoreboard
    std::optional<RefillInVain> refill_in_vain; // with fetch.wrong_paths, and no scoreboard
    ProtectionStack protection;
    Mmu mmu;
    Core core;
    std::optional<TweakCache> tweak_cache;

    Context fetch_context, data_context;
    u64 context_version = 0, protection_version = 0; // each counts changes
    u64 accessed = 0; // the physical address of Spike's latest load or store
    OwnerAccount owners;
    ExitAccount exits;
    Checker *checker = nullptr;  // while that is active
    bool has_hypervisor = false; // HS-mode is the monitor's, as MARK_HYPERVISOR says

    // What the machine attends to when the engine returns.
    std::optional<i32> mark;
    Range doorbell{0, 0};             // a store to here interrupts the engine
    std::array<u64, 2> watched{1, 1}; // an engine returns before these; no pc is odd

    // Traps in a row with no instruction retired between them, and the one that began the row.
    struct {
        u64 length = 0, instructions = 0, pc = 0;
        Trap first{};
    } trap_row;

    std::function<void(Range)> on_store = [](Range) {};
    std::function<void(Range, bool)> on_retagged = [](Range, bool) {}; // as in TweakTags
    std::function<void()> on_checkpoint; // empty unless a profile is kept; it may be told twice
    std::function<void(Event)> on_event; // empty unless a timeline is kept
    std::vector<Observer *> observers;   // the same for every hart

private:
    std::variant<u64, Trap> access(Range bytes, Access access, const Context &context);
    std::optional<Trap> misaligned_integer_access(const Step &step) const;
    void time_divide(const Step &step);
    void abandon_path(const Step &step, u64 next_pc);
    u64 guess_in_vain(const Instruction &instruction, u64 pc);
    void finish_alone(const Step &step);
    void refresh_context();
    void reload_pmp();
    void settle_counters(u64 inhibit);
    void fence_tlb(const Step &step);

    Board &board;
    u64 frequency, timer_frequency;
    u32 device_cycles;
    bool traps_misaligned; // loads and stores
    std::vector<EntryRegisters> pmp_registers;
    bool pmp_stale = false;
    u8 loading_into = 0;       // while Spike runs a plain load
    bool sends_atomic = false; // likewise an atomic that passes the data cache by
    u8 accesses_passed = 0;    // by that
    u64 settled_cycles = 0, settled_instructions = 0;
    u64 exceptions = 0, interrupts = 0, ipis = 0, misaligned = 0;
};

[[gnu::always_inline]] inline Redirect Hart::predict(Op op, const Step &step, u64 next_pc) {
    const u64 following = step.pc + step.length;
    if (op == Op::Branch)
        return predictor.branch(step.pc, step.length, next_pc != following);
    if (op != Op::Jump && op != Op::JumpRegister)
        return Redirect::None;
    if (links(step.rd()))
        predictor.call(following);
    else if (links(step.rs1()))
        return predictor.return_to(step.pc, next_pc);
    return op == Op::Jump ? predictor.jump(step.pc) : predictor.indirect(step.pc, next_pc);
}

} // namespace teesim

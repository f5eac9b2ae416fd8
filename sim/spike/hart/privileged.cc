// The part of Hart that runs with the pipeline drained: system instructions, traps, changes of
// context, and the counters and the timer.
#include "sim/common/checker/checker.h"
#include "sim/spike/hart/hart.h"

namespace teesim {

namespace {

bool is_csr_access(const Step &step) {
    return field(step.bits, 6, 0) == OpcodeSystem && (step.funct3 & 3) != 0;
}

bool touches_counter(const Step &step) {
    constexpr i32 mcountinhibit = 0x320, machine_counters = 0xb00, user_counters = 0xc00;
    const i32 group = step.immediate & ~0x1f;
    return is_csr_access(step) &&
           (step.immediate == mcountinhibit || group == machine_counters || group == user_counters);
}

bool writes_pmp(const Step &step) {
    return step.operation.kind == Kind::CsrWrite && ProtectionStack::changes_pmp(step.immediate);
}

bool orders_memory(const Step &step) {
    const u32 opcode = field(step.bits, 6, 0);
    return opcode == OpcodeFence || opcode == OpcodeAtomic || step.operation.kind == Kind::TlbFence;
}

// Spike makes one access for an SC to check its reservation, and another if it stores.
FirstLevel::Atomic kind_of_atomic(const Step &step, unsigned accesses) {
    using enum FirstLevel::Atomic;
    constexpr u32 lr = 2, sc = 3;
    const u32 funct5 = field(step.bits, 31, 27);
    return funct5 == lr ? Reserve : funct5 != sc ? Update : accesses > 1 ? Stored : NotStored;
}

} // namespace

std::optional<Trap> Hart::execute_alone(const Step &step) {
    const bool counter = touches_counter(step);
    // A write to mcountinhibit takes effect after its own instruction has been counted.
    const u64 inhibit = counter ? core.inhibited_counters() : 0;
    if (counter) {
        settle_timer();
        settle_counters(inhibit);
    }
    timing->begin_execution(step.operation);
    const std::optional<Trap> trap = execute(step);
    timing->end_alone();
    if (trap) {
        recover_from_trap(step);
        return trap;
    }

    const Kind kind = step.operation.kind;
    ++instructions;
    if (orders_memory(step))
        clock.stall_until(Stall::Dcache, l1d.stores_done());
    if (accesses_passed)
        clock.stall(Stall::Dcache,
                    l1d.send_atomic(l1d.line_of(accessed), kind_of_atomic(step, accesses_passed)));
    clock.stall(kind == Kind::TrapReturn ? Stall::Trap : Stall::System,
                pipeline.cycles_alone(step.operation));
    if (step.operation.flushes && follows_wrong_paths())
        abandon_path(step, core.pc);
    if (counter)
        settle_counters(inhibit);
    finish_alone(step);
    return std::nullopt;
}

// What the instruction does to the models.
void Hart::finish_alone(const Step &step) {
    const Kind kind = step.operation.kind;
    if (kind == Kind::TlbFence)
        fence_tlb(step);
    if (kind == Kind::FetchFence)
        l1i.cache.invalidate();
    if (kind == Kind::TrapReturn)
        announce({Event::Return});
    pmp_stale |= writes_pmp(step);
    // A new address in an unlocked entry matters to no access until the context changes.
    const bool can_wait = step.immediate >= Pmp::first_address_csr &&
                          !protection.binds_machine_mode() &&
                          data_context.privilege == Privilege::Machine;
    if (writes_pmp(step) && !can_wait)
        reload_pmp();
    // Spike does not signal a change of MPV, which matters while MPRV is set.
    core.context_changed |= kind == Kind::CsrWrite && data_context != fetch_context;
    refresh_context();
    timing->restart();
    if (core.waiting || core.interrupt_raised())
        interrupt_engine();
}

void Hart::take(Trap trap) {
    constexpr u64 machine_software_interrupt = u64{1} << 63 | 3;
    for (Observer *observer : observers)
        observer->trapping(*this, trap);
    if (trap_row.instructions != instructions || trap_row.length == 0)
        trap_row = {0, instructions, core.pc, trap};
    if (++trap_row.length > 1)
        interrupt_engine();
    ++(static_cast<i64>(trap.cause) < 0 ? interrupts : exceptions);
    ipis += trap.cause == machine_software_interrupt;
    misaligned += trap.cause == Trap::misaligned_load || trap.cause == Trap::misaligned_store;
    protection.note_trap(trap.cause);
    announce({Event::Trap, trap.cause, trap.value});
    clock.stall(Stall::Trap, pipeline.trap_cycles);
    if (run_ahead)
        run_ahead->restart();
    core.take(trap);
    refresh_context();
    timing->restart();
}

void Hart::wake(u64 cycle) {
    core.waiting = false;
    clock.stall_until(Stall::Idle, cycle);
    announce({Event::Wake});
    timing->restart();
}

void Hart::enter_domain(u64 next) {
    owners.domain = next;
    owners.update(clock, fetch_context, in_monitor(), core.pc);
    announce({Event::Domain, next});
}

void Hart::fence_tlb(const Step &step) {
    const u32 funct7 = field(step.bits, 31, 25);
    // No entry is tagged with its guest physical address, so hfence.gvma drops all of a guest's.
    const bool whole_guest = funct7 == HfenceGvma;
    Fence fence;
    if (funct7 != SfenceVma || fetch_context.virtualised)
        fence.machine = {true, whole_guest ? static_cast<u16>(core.x[step.rs2()] & low_bits(14))
                                           : core.vmid()};
    fence.every_guest = whole_guest && !step.rs2();
    if (step.rs1() && !whole_guest)
        fence.address = core.x[step.rs1()];
    if (step.rs2() && !whole_guest)
        fence.asid = core.x[step.rs2()];
    mmu.fence(fence);
    if (protection.refill_hook()) // its grants to unpaged accesses have gone
        forget_verdicts();
}

void Hart::reload_pmp() {
    if (!protection.has_pmp_csrs())
        core.read_pmp(pmp_registers);
    protection.program_pmp(pmp_registers);
    pmp_stale = false;
    forget_verdicts();
}

void Hart::refresh_context() {
    if (!core.context_changed)
        return;
    core.context_changed = false;
    const bool was_in_monitor = in_monitor(), was_in_guest = fetch_context.virtualised;
    core.read_contexts(fetch_context, data_context);
    ++context_version;
    if (protection.set_sum(core.sum()))
        forget_verdicts();
    owners.update(clock, fetch_context, in_monitor(), core.pc);
    if (was_in_guest && !fetch_context.virtualised)
        exits.leave_guest(owners.domain, clock.now() - pipeline.trap_cycles, instructions);
    else if (fetch_context.virtualised && !was_in_guest)
        exits.enter_guest(owners.domain, clock.now(), instructions);
    if (pmp_stale && data_context.privilege != Privilege::Machine)
        reload_pmp();
    if (checker && in_monitor() && !was_in_monitor)
        checker->note_trap(id);
    else if (checker && !in_monitor() && was_in_monitor)
        checker->note_return(id);
}

void Hart::settle_counters(u64 inhibit) {
    core.count(clock.now() - settled_cycles, instructions - settled_instructions, inhibit);
    settled_cycles = clock.now();
    settled_instructions = instructions;
}

void Hart::settle_timer() {
    board.set_timer(core, u128{clock.now()} * timer_frequency / frequency);
}

std::optional<u64> Hart::timer_due() const {
    const u128 due = (u128{board.alarm(id)} * frequency + timer_frequency - 1) / timer_frequency;
    return due >> 62 ? std::nullopt : std::optional<u64>(due);
}

} // namespace teesim

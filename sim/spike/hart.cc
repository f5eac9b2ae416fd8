#include "sim/spike/hart.h"

namespace teesim {

namespace {

using u128 = unsigned __int128;

constexpr i32 pmpcfg0 = 0x3a0, pmpaddr0 = 0x3b0;

bool is_csr_access(const Step &step) {
    return field(step.bits, 6, 0) == OpcodeSystem && step.funct3 != 0;
}

bool touches_counter(const Step &step) {
    constexpr i32 mcountinhibit = 0x320, machine_counters = 0xb00, user_counters = 0xc00;
    const i32 group = step.immediate & ~0x1f;
    return is_csr_access(step) &&
           (step.immediate == mcountinhibit || group == machine_counters || group == user_counters);
}

bool writes_pmp(const Step &step) {
    return step.operation.kind == Kind::CsrWrite && step.immediate >= pmpcfg0 &&
           step.immediate < pmpaddr0 + 64;
}

u64 magnitude(u64 value, const Step &divide) {
    if (divide.funct3 & 1) // unsigned
        return divide.word ? static_cast<u32>(value) : value;
    const i64 number = divide.word ? static_cast<i32>(value) : static_cast<i64>(value);
    return number < 0 ? -static_cast<u64>(number) : number;
}

} // namespace

Hart::Hart(const Settings &settings, Board &board, Ram &ram, SharedLevels &shared, unsigned id)
    : predictor(settings), pipeline(settings), ram(ram), l1i(settings, "l1i", shared),
      l1d(settings, "l1d", shared), pmp(settings),
      mmu(settings, clock, l1d,
          [&ram](u64 address) {
              return ram.range.holds(address) ? std::optional(ram.read<u64>(address))
                                              : std::nullopt;
          }),
      core(settings, board, id, [this](Range bytes, Access kind) { return access(bytes, kind); }),
      board(board), id(id), frequency(settings.number("core.frequency")),
      timer_frequency(settings.number("timer.frequency")),
      device_cycles(settings.number("device.cycles")) {
    mmu.attach(pmp);
    reload_pmp();
}

Translation Hart::access(Range bytes, Access kind) {
    const Translation result = mmu.translate(data_context, bytes, kind);
    if (result.fault != Fault::None)
        return result;
    const Range physical{result.address, bytes.size};
    if (!ram.range.holds(physical.base)) {
        clock.stall(Stall::Device, device_cycles);
        settle_timer();
        interrupt_engine();
        return result;
    }
    clock.stall(Stall::Dcache, l1d.access(physical, kind == Access::Store));
    if (kind == Access::Store) {
        on_store(physical);
        if (physical.overlaps(doorbell))
            interrupt_engine();
    }
    return result;
}

std::optional<Trap> Hart::execute(const Step &step) {
    if (step.operation.kind == Kind::Divide)
        clock.stall(Stall::Divide, Pipeline::divide_cycles(magnitude(core.x[step.rs1()], step),
                                                           magnitude(core.x[step.rs2()], step)));
    core.pc = step.pc;
    return core.execute(step.semantics, step.bits);
}

std::optional<Trap> Hart::execute_alone(const Step &step) {
    const bool counter = touches_counter(step);
    // A write to mcountinhibit takes effect after its own instruction has been counted.
    const u64 inhibit = counter ? core.inhibited_counters() : 0;
    if (counter) {
        settle_timer();
        settle_counters(inhibit);
    }
    if (const std::optional<Trap> trap = execute(step))
        return trap;

    const Kind kind = step.operation.kind;
    ++instructions;
    clock.stall(kind == Kind::TrapReturn ? Stall::Trap : Stall::System,
                pipeline.cycles_alone(kind));
    if (counter)
        settle_counters(inhibit);
    if (kind == Kind::TlbFence)
        fence_tlb(step);
    if (kind == Kind::FetchFence)
        l1i.cache.invalidate();
    pmp_stale |= writes_pmp(step);
    // A new address in an unlocked entry matters to no access until the context changes.
    const bool can_wait = step.immediate >= pmpaddr0 && !pmp.binds_machine_mode() &&
                          data_context.privilege == Privilege::Machine;
    if (writes_pmp(step) && !can_wait)
        reload_pmp();
    refresh_context();
    if (core.waiting || core.interrupt_raised())
        interrupt_engine();
    return std::nullopt;
}

void Hart::take(Trap trap) {
    if (trap_row.instructions != instructions || trap_row.length == 0)
        trap_row = {0, instructions, core.pc, trap};
    if (++trap_row.length > 1)
        interrupt_engine();
    ++(static_cast<i64>(trap.cause) < 0 ? interrupts : exceptions);
    clock.stall(Stall::Trap, pipeline.trap_cycles);
    core.take(trap);
    refresh_context();
}

void Hart::fence_tlb(const Step &step) {
    Fence fence;
    if (step.rs1())
        fence.address = core.x[step.rs1()];
    if (step.rs2())
        fence.asid = core.x[step.rs2()];
    mmu.fence(fence);
}

void Hart::reload_pmp() {
    core.read_pmp(pmp_registers);
    pmp.program(pmp_registers);
    pmp_stale = false;
    ++pmp_version;
}

void Hart::refresh_context() {
    if (!core.context_changed)
        return;
    core.context_changed = false;
    fetch_context = core.context(Access::Fetch);
    data_context = core.context(Access::Load);
    ++context_version;
    if (pmp_stale && data_context.privilege != Privilege::Machine)
        reload_pmp();
}

void Hart::settle_counters(u64 inhibit) {
    core.count(clock.now() - settled_cycles, instructions - settled_instructions, inhibit);
    settled_cycles = clock.now();
    settled_instructions = instructions;
}

void Hart::settle_timer() {
    const u64 ticks = u128{clock.now()} * timer_frequency / frequency;
    board.advance_timer(ticks - settled_ticks);
    settled_ticks = ticks;
}

std::optional<u64> Hart::timer_due() const {
    const std::optional<u64> ticks = board.ticks_until_interrupt(id);
    if (!ticks)
        return std::nullopt;
    const u128 due =
        ((u128{settled_ticks} + *ticks) * frequency + timer_frequency - 1) / timer_frequency;
    return due >> 62 ? std::nullopt : std::optional<u64>(due);
}

Counters Hart::counters() const {
    Counters counters{{"traps.exceptions", exceptions}, {"traps.interrupts", interrupts}};
    l1i.report(counters);
    l1d.report(counters);
    mmu.report(counters);
    predictor.report(counters);
    return counters;
}

} // namespace teesim

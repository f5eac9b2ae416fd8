#include "sim/spike/hart/hart.h"

#include <sstream>

#include "firmware/include/teesim/rvas.h"
#include "sim/spike/checker/checker.h"

namespace teesim {

namespace {

using u128 = unsigned __int128;

constexpr u64 misaligned_load = 4, misaligned_store = 6;

std::string csr_named(u16 number) {
    std::ostringstream text;
    text << "CSR 0x" << std::hex << number;
    return text.str();
}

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
    const i32 csr = step.immediate;
    return step.operation.kind == Kind::CsrWrite &&
           (csr == Spmp::delegation_csr ||
            (csr >= Pmp::first_config_csr && csr < Pmp::first_address_csr + Pmp::most_entries));
}

bool orders_memory(const Step &step) {
    const u32 opcode = field(step.bits, 6, 0);
    return opcode == OpcodeFence || opcode == OpcodeAtomic || step.operation.kind == Kind::TlbFence;
}

u64 magnitude(u64 value, const Step &divide) {
    if (divide.funct3 & 1) // unsigned
        return divide.word ? static_cast<u32>(value) : value;
    const i64 number = divide.word ? static_cast<i32>(value) : static_cast<i64>(value);
    return number < 0 ? -static_cast<u64>(number) : number;
}

} // namespace

Hart::Hart(const Settings &settings, Board &board, Ram &ram, SharedLevels &shared, unsigned id)
    : id(id), predictor(settings), pipeline(settings),
      window(settings.number("core.window") ? std::make_unique<Window>(settings, pipeline, clock)
                                            : nullptr),
      access_clock(window ? window->aside : clock),
      passes_misses(!window && !settings.flag("l1d.blocking_loads")), ram(ram),
      l1i(settings, "l1i", shared, access_clock), l1d(settings, "l1d", shared, access_clock),
      pmp(settings), spmp(Spmp::make(settings)), mechanism(load_mechanism(settings)),
      mmu(
          settings, access_clock, [this](Range slot) { return l1d.access(slot, false); },
          [&ram](u64 address) {
              return ram.range.holds(address) ? std::optional(ram.read<u64>(address))
                                              : std::nullopt;
          }),
      core(settings, board, id,
           [this](Range bytes, Access kind, const Context *own) {
               return access(bytes, kind, own ? *own : data_context);
           }),
      board(board), frequency(settings.number("core.frequency")),
      timer_frequency(settings.number("timer.frequency")),
      device_cycles(settings.number("device.cycles")),
      traps_misaligned(settings.text("isa").find("zicclsm") == std::string::npos) {
    mmu.attach(pmp);
    mmu.awaits_refills = window != nullptr;
    if (spmp)
        attach_spmp();
    if (mechanism)
        attach_mechanism();
    reload_pmp();
}

void Hart::attach_spmp() {
    spmp->attach_to(mmu);
    if (spmp->pmp_entries())
        core.remove_pmp_csrs();
    if (const std::optional<u16> taken = core.add_csrs(*spmp, pmp_version, false))
        throw std::invalid_argument("SPMP needs " + csr_named(*taken) + ", which is taken");
}

void Hart::attach_mechanism() {
    mmu.attach_with_refill_hook(*mechanism);
    if (const std::optional<u16> taken = core.add_csrs(*mechanism, pmp_version, true)) {
        const bool by_spmp = spmp && std::ranges::count(spmp->csrs(), *taken);
        throw std::invalid_argument("tee has " + csr_named(*taken) + ", whose number is taken" +
                                    (by_spmp ? " by SPMP" : "") + "; use 0x7c0 to 0x7ff");
    }
}

void Hart::add_authenticator(const Settings &settings, TweakTags &tags) {
    authenticator = std::make_unique<Authenticator>(settings, tags, [this](Range line) {
        std::memset(ram.at(line.base), 0, line.size);
        on_store(line);
    });
    mmu.authenticate_walks(tags);
    if (rvas() && settings.number("rvas.tweak_entries"))
        tweak_cache.emplace(settings, tags, l1i, l1d);
    if (const auto taken = rvas() ? core.add_csrs(*rvas(), pmp_version, false) : std::nullopt)
        throw std::invalid_argument("RVAS needs " + csr_named(*taken) + ", which is taken");
}

Step Hart::prepare(u32 bits, u64 pc) const {
    Step step{decode(bits), pc, core.decode(bits)};
    if (core.is_custom(bits)) { // it may do anything
        step.op = Op::System;
        step.operation.kind = Kind::Alone;
    }
    return step;
}

std::variant<u64, Trap> Hart::access(Range bytes, Access kind, const Context &context) {
    const Translation result = translate(context, bytes, kind);
    if (result.fault != Fault::None)
        return Trap::of(result, context, kind, bytes.base);
    const Range physical{accessed = result.address, bytes.size};
    witness(context, kind, bytes.base, physical);
    if (!ram.range.holds(physical.base)) {
        access_clock.stall(Stall::Device, device_cycles);
        settle_timer();
        interrupt_engine();
        return physical.base;
    }
    await_data(loading_into, l1d.line_of(physical.base),
               l1d.access(physical, kind == Access::Store));
    if (kind == Access::Store) {
        on_store(physical);
        if (physical.overlaps(doorbell))
            interrupt_engine();
    }
    return physical.base;
}

void Hart::witness(const Context &context, Access access, u64 address, Range physical) {
    if (checker && !in_monitor() && !checker->allows(*this, access, physical))
        checker->note_trespass(*this, context, access, address, physical);
}

bool Hart::may_skip_witness(const Context &context, Access access, u64 physical) const {
    return !checker || is_monitors(context) ||
           checker->allows(*this, access, Range::around(physical, page_shift));
}

std::optional<Trap> Hart::execute(const Step &step) {
    core.pc = step.pc;
    loading_into = step.op == Op::Load ? step.rd() : 0;
    return accessing(step.operation, [&] {
        if (step.operation.kind == Kind::Divide)
            access_clock.stall(Stall::Divide,
                               pipeline.divide_cycles(magnitude(core.x[step.rs1()], step),
                                                      magnitude(core.x[step.rs2()], step)));
        std::optional<Trap> trap = misaligned_integer_access(step);
        if (!trap)
            trap = core.execute(step.semantics, step.bits);
        // With Zicclsm, Spike gives a misaligned atomic an access fault, which a monitor could not
        // tell from a trespass. The cores raise the exception before that one.
        if (trap && field(step.bits, 6, 0) == OpcodeAtomic && trap->value % step.access_size() &&
            (trap->cause == misaligned_load + 1 || trap->cause == misaligned_store + 1))
            --trap->cause;
        return trap;
    });
}

// Spike would throw this trap, and unwinding takes microseconds.
std::optional<Trap> Hart::misaligned_integer_access(const Step &step) const {
    if (!traps_misaligned || (step.op != Op::Load && step.op != Op::Store) ||
        std::max(step.rd(), step.rs2()) >= first_fp_register)
        return std::nullopt;
    const u64 address = core.x[step.rs1()] + step.immediate;
    if (address % step.access_size() == 0)
        return std::nullopt;
    return Trap{step.op == Op::Load ? misaligned_load : misaligned_store, address,
                data_context.virtualised};
}

std::optional<Trap> Hart::execute_alone(const Step &step) {
    const bool counter = touches_counter(step);
    // A write to mcountinhibit takes effect after its own instruction has been counted.
    const u64 inhibit = counter ? core.inhibited_counters() : 0;
    if (counter) {
        settle_timer();
        settle_counters(inhibit);
    }
    const std::optional<Trap> trap = execute(step);
    if (window)
        window->drain();
    if (trap)
        return trap;

    const Kind kind = step.operation.kind;
    ++instructions;
    if (orders_memory(step))
        clock.stall_until(Stall::Dcache, l1d.stores_done());
    clock.stall(kind == Kind::TrapReturn ? Stall::Trap : Stall::System,
                pipeline.cycles_alone(kind));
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
    const bool can_wait = step.immediate >= Pmp::first_address_csr && !pmp.binds_machine_mode() &&
                          data_context.privilege == Privilege::Machine;
    if (writes_pmp(step) && !can_wait)
        reload_pmp();
    // Spike does not signal a change of MPV, which matters while MPRV is set.
    core.context_changed |= kind == Kind::CsrWrite && data_context != fetch_context;
    refresh_context();
    if (window)
        window->restart();
    if (core.waiting || core.interrupt_raised())
        interrupt_engine();
}

void Hart::take(Trap trap) {
    constexpr u64 machine_software_interrupt = u64{1} << 63 | 3;
    if (trap_row.instructions != instructions || trap_row.length == 0)
        trap_row = {0, instructions, core.pc, trap};
    if (++trap_row.length > 1)
        interrupt_engine();
    ++(static_cast<i64>(trap.cause) < 0 ? interrupts : exceptions);
    ipis += trap.cause == machine_software_interrupt;
    misaligned += trap.cause == misaligned_load || trap.cause == misaligned_store;
    if (authenticator && trap.cause == RVAS_EXCEPTION)
        ++authenticator->exceptions;
    announce({Event::Trap, trap.cause, trap.value});
    clock.stall(Stall::Trap, pipeline.trap_cycles);
    core.take(trap);
    refresh_context();
    if (window)
        window->restart();
}

void Hart::wake(u64 cycle) {
    core.waiting = false;
    clock.stall_until(Stall::Idle, cycle);
    announce({Event::Wake});
    if (window)
        window->restart();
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
    pmp_version += mechanism != nullptr; // grants to unpaged accesses have gone
}

void Hart::reload_pmp() {
    const std::vector<EntryRegisters> *shared = spmp ? spmp->pmp_entries() : nullptr;
    if (!shared)
        core.read_pmp(pmp_registers);
    pmp.program(shared ? *shared : pmp_registers);
    pmp_stale = false;
    forget_verdicts();
}

void Hart::refresh_context() {
    if (!core.context_changed)
        return;
    core.context_changed = false;
    const bool was_in_monitor = in_monitor(), was_in_guest = fetch_context.virtualised;
    fetch_context = core.context(Access::Fetch);
    data_context = core.context(Access::Load);
    ++context_version;
    if (spmp && spmp->sum != core.sum()) {
        spmp->sum = core.sum();
        forget_verdicts();
    }
    owners.update(clock, fetch_context, in_monitor(), core.pc);
    if (was_in_guest && !fetch_context.virtualised)
        exits.leave_guest(clock.now() - pipeline.trap_cycles, instructions);
    else if (fetch_context.virtualised && !was_in_guest)
        exits.enter_guest(clock.now(), instructions);
    if (pmp_stale && data_context.privilege != Privilege::Machine)
        reload_pmp();
    if (checker && in_monitor() && !was_in_monitor)
        checker->note_trap(*this);
    else if (checker && !in_monitor() && was_in_monitor)
        checker->note_return(*this);
}

void Hart::settle_counters(u64 inhibit) {
    core.count(clock.now() - settled_cycles, instructions - settled_instructions, inhibit);
    settled_cycles = clock.now();
    settled_instructions = instructions;
}

void Hart::settle_timer() { board.set_timer(u128{clock.now()} * timer_frequency / frequency); }

std::optional<u64> Hart::timer_due() const {
    const u128 due = (u128{board.alarm(id)} * frequency + timer_frequency - 1) / timer_frequency;
    return due >> 62 ? std::nullopt : std::optional<u64>(due);
}

Counters Hart::counters() const {
    Counters counters{
        {"traps.exceptions", exceptions}, {"traps.interrupts", interrupts}, {"traps.ipis", ipis}};
    counters["traps.misaligned"] = misaligned;
    l1i.report(counters);
    l1d.report(counters);
    mmu.report(counters);
    predictor.report(counters);
    exits.report(counters);
    if (rvas())
        authenticator->report(counters);
    if (tweak_cache)
        tweak_cache->report(counters);
    return counters;
}

std::optional<u64> Hart::storage_bits() const {
    if (!spmp && !mechanism && !rvas())
        return std::nullopt;
    return (spmp ? spmp->storage_bits() : 0) + (mechanism ? mechanism->storage_bits() : 0) +
           (rvas() ? rvas()->storage_bits() : 0);
}

} // namespace teesim

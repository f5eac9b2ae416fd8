#include "sim/spike/hart/hart.h"

#include "sim/common/checker/checker.h"

namespace teesim {

namespace {

struct Operand {
    u64 magnitude;
    bool negative = false;
};

Operand operand_of(u64 value, const Step &divide) {
    if (divide.funct3 & 1) // unsigned
        return {divide.word ? static_cast<u32>(value) : value};
    const i64 number = divide.word ? static_cast<i32>(value) : static_cast<i64>(value);
    return {number < 0 ? -static_cast<u64>(number) : number, number < 0};
}

// As CVA6's controller and its CSR file have it.
bool flushes_with_scoreboard(const Step &step) {
    constexpr std::array flushing{0x001, 0x002, 0x003, 0x100, 0x180, 0x300}; // fcsr, status, satp
    if (step.operation.kind == Kind::CsrWrite)
        return std::ranges::count(flushing, step.immediate);
    return step.operation.kind > Kind::Alone || field(step.bits, 6, 0) == OpcodeFence;
}

} // namespace

Hart::Hart(const Settings &settings, Board &board, Ram &ram, SharedLevels &shared, TweakTags *tags,
           unsigned id)
    : id(id), predictor(settings), pipeline(settings),
      timing(CoreTiming::make(settings, pipeline, clock)), access_clock(timing->access_clock),
      ram(ram), l1i(settings, settings.l1i, shared, access_clock),
      l1d(settings, settings.l1d, shared, access_clock),
      protection(settings, tags,
                 [this](Range line) {
                     std::memset(this->ram.at(line.base), 0, line.size);
                     on_store(line);
                 }),
      mmu(
          settings, protection, access_clock,
          [this](Range slot) { return l1d.access(slot, false); },
          [&ram](u64 address) {
              return ram.range.holds(address) ? std::optional(ram.read<u64>(address))
                                              : std::nullopt;
          }),
      core(settings, board, id,
           [this](Range bytes, Access kind, const Context *own) {
               return access(bytes, kind, own ? *own : data_context);
           }),
      board(board), frequency(settings.core.frequency), timer_frequency(settings.timer.frequency),
      device_cycles(settings.device.cycles),
      traps_misaligned(settings.isa.find("zicclsm") == std::string::npos) {
    mmu.awaits_refills = timing->reorders_accesses();
    if (pipeline.has_scoreboard)
        run_ahead.emplace(settings, l1i, l1d, clock);
    else if (settings.fetch.wrong_paths && settings.fetch.bytes && !settings.core.window)
        refill_in_vain.emplace(l1i, clock);
    if (protection.has_tweaks() && settings.rvas.tweak_entries)
        tweak_cache.emplace(settings, *tags, l1i, l1d);
    if (protection.has_pmp_csrs())
        core.remove_pmp_csrs();
    protection.install_csrs([this](u16 number, const ProtectionStack::Layer &layer) {
        return core.add_csr(number, layer, protection_version);
    });
    reload_pmp();
}

Step Hart::prepare(u32 bits, u64 pc, u64 physical) const {
    Step step{decode(bits), pc, physical, core.decode(bits)};
    if (pipeline.has_scoreboard)
        step.operation.flushes = flushes_with_scoreboard(step);
    step.operation.low_pc = pc;
    step.operation.length = step.length;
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
    if (sends_atomic)
        ++accesses_passed;
    else
        timing->await_data(loading_into, l1d.line_of(physical.base),
                           l1d.access(physical, kind == Access::Store));
    if (kind == Access::Store) {
        on_store(physical);
        if (physical.overlaps(doorbell))
            interrupt_engine();
    }
    return physical.base;
}

void Hart::witness(const Context &context, Access access, u64 address, Range physical) {
    if (checker && !in_monitor() && !checker->allows(id, access, physical))
        checker->report(id, checker->trespass_of(id, context, access, address, physical));
}

bool Hart::may_skip_witness(const Context &context, Access access, u64 physical) const {
    return !checker || is_monitors(context) ||
           checker->allows(id, access, Range::around(physical, page_shift));
}

std::optional<Trap> Hart::execute(const Step &step) {
    core.pc = step.pc;
    loading_into = step.op == Op::Load ? step.rd() : 0;
    sends_atomic = l1d.write_buffer && field(step.bits, 6, 0) == OpcodeAtomic;
    accesses_passed = 0;
    if (step.operation.kind == Kind::Divide)
        time_divide(step);
    else if (pipeline.iterates(step.operation.kind))
        load_multiply(step, core.x[step.rs1()]);
    std::optional<Trap> trap = misaligned_integer_access(step);
    if (!trap)
        trap = core.execute(step.semantics, step.bits);
    // With Zicclsm, Spike gives a misaligned atomic an access fault, which a monitor could not
    // tell from a trespass. The cores raise the exception before that one.
    if (trap && field(step.bits, 6, 0) == OpcodeAtomic && trap->value % step.access_size() &&
        (trap->cause == Trap::misaligned_load + 1 || trap->cause == Trap::misaligned_store + 1))
        --trap->cause;
    return trap;
}

void Hart::time_divide(const Step &step) {
    const Operand dividend = operand_of(core.x[step.rs1()], step);
    const Operand divisor = operand_of(core.x[step.rs2()], step);
    if (!pipeline.iterates(Kind::Divide)) {
        const u32 cycles = pipeline.divide_cycles(dividend.magnitude, divisor.magnitude);
        if (run_ahead && cycles)
            run_ahead->note_divide(cycles);
        return access_clock.stall(Stall::Divide, cycles);
    }
    const bool remainder = step.funct3 & 2;
    const bool negative = dividend.negative != (divisor.negative && !remainder);
    timing->unit.load_divide(dividend.magnitude, divisor.magnitude,
                             (dividend.negative || divisor.negative) + negative);
}

// Spike would throw this trap, and unwinding takes microseconds.
std::optional<Trap> Hart::misaligned_integer_access(const Step &step) const {
    if (!traps_misaligned || (step.op != Op::Load && step.op != Op::Store) ||
        std::max(step.rd(), step.rs2()) >= first_fp_register)
        return std::nullopt;
    const u64 address = core.x[step.rs1()] + step.immediate;
    if (address % step.access_size() == 0)
        return std::nullopt;
    return Trap{step.op == Op::Load ? Trap::misaligned_load : Trap::misaligned_store, address,
                data_context.virtualised};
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
    protection.report(counters);
    if (tweak_cache)
        tweak_cache->report(counters);
    return counters;
}

} // namespace teesim

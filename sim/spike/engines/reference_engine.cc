#include "sim/spike/engines/reference_engine.h"

namespace teesim {

void ReferenceEngine::run() {
    while (!step() || hart.runs_on()) {
    }
}

bool ReferenceEngine::step() {
    u32 bits = 0;
    u64 physical = 0;
    std::optional<Trap> trap = fetching(timing, [&] { return fetch(bits, physical); });
    if (!trap) {
        const Step step = hart.prepare(bits, hart.core.pc, physical);
        for (Observer *observer : hart.observers)
            observer->before(hart, step);
        if (hart.core.pc != step.pc)
            return false;
        trap = execute(step);
        for (Observer *observer : trap ? std::span<Observer *>() : hart.observers)
            observer->retired(hart, step);
        if (!trap && !hart.checkpoint_follows(step) && hart.deadline != 0)
            return false;
    }
    timing.checkpoint();
    if (trap) {
        drain();
        hart.take(*trap);
    }
    return true;
}

std::optional<Trap> ReferenceEngine::fetch(u32 &bits, u64 &physical) {
    for (unsigned offset = 0; offset < length_of(bits); offset += 2) {
        const u64 address = hart.core.pc + offset;
        hart.mmu.itlb.looks_again = offset && address % page_size;
        const Translation half = hart.translate(hart.fetch_context, {address, 2}, Access::Fetch);
        hart.mmu.itlb.looks_again = false;
        if (half.fault != Fault::None)
            return Trap::of(half, hart.fetch_context, Access::Fetch, address);
        if (!hart.ram.range.holds(half.address))
            return Trap::of({Fault::Access}, hart.fetch_context, Access::Fetch, address);
        hart.witness(hart.fetch_context, Access::Fetch, address, {half.address, 2});
        physical = offset ? physical : half.address;
        if (!offset || !(address & low_bits(hart.l1i.line_shift)))
            hart.fetch_line(hart.l1i.line_of(half.address), physical, hart.instructions);
        bits |= u32{hart.ram.read<u16>(half.address)} << 8 * offset;
    }
    return std::nullopt;
}

std::optional<Trap> ReferenceEngine::execute(const Step &step) {
    if (step.op == Op::System) {
        timing.issue_alone(step.operation);
        return hart.execute_alone(step);
    }
    if (const auto trap = executing(timing, step.operation, [&] { return hart.execute(step); }))
        return trap;
    ++hart.instructions;
    const Redirect redirect = hart.predict(step.op, step, hart.core.pc);
    timing.retire(step.operation, hart.accessed + hart.ram.host_offset(), redirect);
    if (redirect != Redirect::None)
        timing.checkpoint();
    hart.recover(redirect, step, hart.core.pc);
    if (step.op == Op::Mark) {
        hart.mark = step.immediate;
        hart.interrupt_engine();
    }
    return std::nullopt;
}

} // namespace teesim

#include "sim/spike/engines/reference_engine.h"

namespace teesim {

void ReferenceEngine::run() {
    while (!step() || hart.runs_on()) {
    }
}

void ReferenceEngine::drain() {
    hart.pending.wait_for_all(hart.clock);
    if (hart.window)
        hart.window->drain();
    else
        hart.clock.tick(Pipeline::drain(state));
}

bool ReferenceEngine::step() {
    u32 bits = 0;
    std::optional<Trap> trap = hart.fetching([&] { return fetch(bits); });
    if (!trap) {
        const Step step = hart.prepare(bits, hart.core.pc);
        trap = execute(step);
        if (!trap && !hart.checkpoint_follows(step) && hart.deadline != 0)
            return false;
    }
    hart.pending.wait_for_all(hart.clock);
    if (trap) {
        drain();
        hart.take(*trap);
    }
    return true;
}

std::optional<Trap> ReferenceEngine::fetch(u32 &bits) {
    for (unsigned offset = 0; offset < length_of(bits); offset += 2) {
        const u64 address = hart.core.pc + offset;
        hart.mmu.itlb.looks_again = offset && address % page_size;
        const Translation parcel = hart.translate(hart.fetch_context, {address, 2}, Access::Fetch);
        hart.mmu.itlb.looks_again = false;
        if (parcel.fault != Fault::None)
            return Trap::of(parcel, hart.fetch_context, Access::Fetch, address);
        if (!hart.ram.range.holds(parcel.address))
            return Trap::of({Fault::Access}, hart.fetch_context, Access::Fetch, address);
        hart.witness(hart.fetch_context, Access::Fetch, address, {parcel.address, 2});
        if (!offset || !(address & low_bits(hart.l1i.line_shift)))
            hart.access_clock.stall(Stall::Icache, hart.l1i.access({parcel.address, 2}, false));
        bits |= u32{hart.ram.read<u16>(parcel.address)} << 8 * offset;
    }
    return std::nullopt;
}

std::optional<Trap> ReferenceEngine::execute(const Step &step) {
    if (step.op == Op::System) {
        drain();
        return hart.execute_alone(step);
    }
    hart.pending.wait_for(step.operation, hart.clock);
    if (const std::optional<Trap> trap = hart.execute(step))
        return trap;
    ++hart.instructions;
    retire(step);
    if (step.op == Op::Mark) {
        hart.mark = step.immediate;
        hart.interrupt_engine();
    }
    return std::nullopt;
}

void ReferenceEngine::retire(const Step &step) {
    const Redirect redirect = hart.predict(step.op, step, hart.core.pc);
    if (hart.window) {
        hart.window->retire(step.operation, hart.accessed);
        return hart.window->redirect(redirect);
    }
    hart.clock.tick(hart.pipeline.issue(state, step.operation));
    const u32 bubbles = hart.pipeline.bubbles(redirect);
    hart.clock.tick(hart.pipeline.redirect(state, redirect) - bubbles);
    hart.clock.stall(Stall::Branch, bubbles);
}

} // namespace teesim

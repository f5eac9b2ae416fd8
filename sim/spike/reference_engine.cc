#include "sim/spike/reference_engine.h"

namespace teesim {

void ReferenceEngine::run() {
    while (!step() || hart.clock.now() < hart.deadline) {
    }
}

bool ReferenceEngine::step() {
    u32 bits = 0;
    std::optional<Trap> trap = fetch(bits);
    if (!trap) {
        const Step step = hart.prepare(bits, hart.core.pc);
        trap = execute(step);
        if (!trap)
            return step.ends_block() || ends_page(step.pc, step.length) || hart.deadline == 0;
    }
    drain();
    hart.take(*trap);
    return true;
}

std::optional<Trap> ReferenceEngine::fetch(u32 &bits) {
    for (unsigned offset = 0; offset < length_of(bits); offset += 2) {
        const u64 address = hart.core.pc + offset;
        const Translation parcel =
            hart.mmu.translate(hart.fetch_context, {address, 2}, Access::Fetch);
        if (parcel.fault != Fault::None)
            return Trap::of(parcel.fault, Access::Fetch, address);
        if (!hart.ram.range.holds(parcel.address))
            return Trap::of(Fault::Access, Access::Fetch, address);
        hart.clock.stall(Stall::Icache, hart.l1i.access({parcel.address, 2}, false));
        bits |= u32{hart.ram.read<u16>(parcel.address)} << 8 * offset;
    }
    return std::nullopt;
}

std::optional<Trap> ReferenceEngine::execute(const Step &step) {
    if (step.op == Op::System) {
        drain();
        return hart.execute_alone(step);
    }
    if (const std::optional<Trap> trap = hart.execute(step))
        return trap;
    ++hart.instructions;
    hart.clock.tick(hart.pipeline.issue(state, step.operation));

    const Redirect redirect = hart.predict(step.op, step, hart.core.pc);
    const u32 bubbles = hart.pipeline.bubbles(redirect);
    hart.clock.tick(hart.pipeline.redirect(state, redirect) - bubbles);
    hart.clock.stall(Stall::Branch, bubbles);
    if (step.op == Op::Mark) {
        hart.mark = step.immediate;
        hart.interrupt_engine();
    }
    return std::nullopt;
}

} // namespace teesim

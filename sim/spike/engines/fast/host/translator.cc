#include "sim/spike/engines/fast/host/translator.h"

#include "sim/spike/engines/fast/host/parts.h"

namespace teesim {

using namespace x86;

namespace {

constexpr u64 hot_size = u64{32} << 20, cold_size = u64{8} << 20;
constexpr u64 largest_block = u64{1} << 20; // 2,048 instructions, at under 512 bytes each

} // namespace

Translator::Translator(const Hart &hart, const Frame &frame, Needs needs,
                       const SlowPaths &slow_paths)
    : slow_paths(slow_paths), buffer(hot_size + cold_size, PROT_READ | PROT_WRITE | PROT_EXEC),
      code(hart, frame, needs) {
    buffer.prefer_huge_pages();
    clear();
}

bool Translator::full() const {
    return code.here > &buffer[hot_size - largest_block] ||
           code.cold.here > &buffer[hot_size + cold_size - largest_block];
}

void Translator::clear() {
    code.here = &buffer[0];
    code.cold.here = &buffer[hot_size];
    code.thunks = emit_thunks(code, slow_paths);
}

Block Translator::translate(std::span<const Step> steps) {
    const FirstLevel &l1i = code.hart.l1i;
    Block block{};
    block.steps = steps;
    if (code.needs.dataflow)
        block.groups =
            emit_dataflow(code, steps.first(steps.size() - (steps.back().op == Op::System)));
    Entrances &entrances = block.entrances;
    entrances[FromOtherPage] = code.here;
    emit_page_check(code, steps[0]);
    entrances[FromOtherLine] = code.here;
    Line line = l1i.line_of(steps[0].physical);
    emit_fetch(code, line, 0);
    entrances[FromSameLine] = code.here;
    for (u32 index = 0; index < steps.size(); ++index) {
        const Step &step = steps[index];
        if (l1i.line_of(step.physical + step.length - 1) != line)
            emit_fetch(code, ++line, index);
        if (!step.ends_block())
            translate(step, index);
    }
    block.jumps = emit_exits(code, block);
    return block;
}

// A write near running code costs the host dearly, even if it changes nothing.
void Translator::aim(NearJump jump, const Entrances &next) {
    if (jump.end && Assembler::target_of(jump.end) != next[jump.entrance])
        Assembler::aim(jump.end, next[jump.entrance]);
}

void Translator::translate(const Step &step, u32 index) {
    if (step.op == Op::Load || step.op == Op::Store)
        return emit_access(code, step, index);
    if (step.op == Op::Compute) {
        if (!emit_divide(code, step, index) && !emit_floating_point(code, step, index))
            code.call_for_step(code.thunks.compute, index);
        return;
    }
    if (code.hart.pipeline.iterates(step.operation.kind)) // for Hart::load_multiply()
        code.op(Store, Wide, code.value_of(step.rs1(), rax), code.at(&code.frame.noted[index]));
    if (step.rd() != 0)
        emit_arithmetic(code, step);
}

} // namespace teesim

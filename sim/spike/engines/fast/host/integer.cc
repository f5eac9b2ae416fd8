// Integer arithmetic.
#include "sim/spike/engines/fast/host/parts.h"

namespace teesim::x86 {

namespace {

// Leaves the result in `target`, which is rax or where the destination is pinned.
void compute(Emitter &code, const Step &step, Register target) {
    const Width width = step.word ? Narrow : Wide;
    const auto with_second = [&](Mnemonic opcode, Register first) {
        if (step.has_immediate)
            code.op_immediate(opcode, width, first, step.immediate);
        else
            code.apply(opcode, width, first, step.rs2());
    };
    const auto combine = [&](Mnemonic opcode) {
        code.read(target, step.rs1());
        with_second(opcode, target);
    };
    const auto shift = [&](Shift direction) {
        code.read(target, step.rs1());
        if (step.has_immediate)
            return code.shift(direction, width, target, step.immediate & 63);
        code.read(rcx, step.rs2());
        code.shift_by_cl(direction, width, target);
    };
    const auto compare = [&](Condition condition) {
        with_second(Cmp, code.value_of(step.rs1(), rax));
        code.op(SetIf + u32{condition}, Narrow, 0, rax);
        code.op(MoveUnsigned8, Narrow, target, rax);
    };

    switch (step.op) {
    case Op::Add:
        if (step.has_immediate)
            return code.read_sum(target, step.rs1(), step.immediate);
        return step.rs1() ? combine(Add) : code.read(target, step.rs2());
    case Op::Subtract: return combine(Sub);
    case Op::And: return combine(And);
    case Op::Or: return combine(Or);
    case Op::Xor: return combine(Xor);
    case Op::Multiply: return combine(Multiply);
    case Op::ShiftLeft: return shift(Left);
    case Op::ShiftRight: return shift(Right);
    case Op::ShiftRightArithmetic: return shift(RightArithmetic);
    case Op::Less: return compare(Less);
    case Op::LessUnsigned: return compare(Below);
    default:
        code.read(rax, step.rs1());
        code.multiply128(step.op == Op::MultiplyHigh, code.value_of(step.rs2(), rcx));
        code.op(Move, Wide, target, rdx);
    }
}

} // namespace

void emit_arithmetic(Emitter &code, const Step &step) {
    if (step.op == Op::Auipc)
        return code.write_constant(step.rd(), step.pc + step.immediate, rax);
    if (step.op == Op::Lui || (step.op == Op::Add && step.has_immediate && !step.rs1()))
        return code.write_constant(step.rd(), i64{step.immediate}, rax);
    const bool would_lose_second = step.rd() == step.rs2() && step.rd() != step.rs1();
    const Register target = would_lose_second ? rax : Emitter::place_of(step.rd(), rax);
    compute(code, step, target);
    if (step.word)
        code.op(MoveSigned32, Wide, target, target);
    code.write(step.rd(), target);
}

// Where it only stalls the core, of a dividend that is not negative by a divisor that is positive.
bool emit_divide(Emitter &code, const Step &step, u32 index) {
    const Hart &hart = code.hart;
    if (step.operation.kind != Kind::Divide || hart.pipeline.iterates(Kind::Divide) ||
        hart.run_ahead || code.needs.dataflow)
        return false;
    const bool is_unsigned = step.funct3 & 1, remainder = step.funct3 & 2;
    const Width width = step.word ? Narrow : Wide;
    code.apply(Move, width, rcx, step.rs2());
    code.op(Test, width, rcx, rcx);
    code.detour_if(is_unsigned ? Equal : LessOrEqual);
    code.apply(Move, width, rax, step.rs1());
    code.op_immediate(Or, width, rax, 1);
    if (!is_unsigned)
        code.detour_if(Sign);

    code.op(HighestBit, Wide, rax, rax);
    code.op(HighestBit, Wide, rdx, rcx);
    code.op(Sub, Wide, rax, rdx);
    code.constant(rdx, address_of(&code.divide_cycles[63]));
    code.op(MoveUnsigned8, Narrow, rax, Address{rdx, 0, rax});
    code.op(Move, Wide, rdx, rax);
    code.shift(Left, Wide, rdx, std::countr_zero(Tally{.cycles = 1}.word()));
    code.op(Add, Wide, rdx, tally);
    code.detour_if(Below);
    code.op(Move, Wide, tally, rdx);
    code.op(AddTo, Wide, rax, code.at(hart.clock.address(Stall::Divide)));

    code.apply(Move, width, rax, step.rs1());
    code.constant(rdx, 0);
    code.divide(width, rcx);
    const Register result = remainder ? rdx : rax;
    if (step.word)
        code.op(MoveSigned32, Wide, result, result);
    code.write(step.rd(), result);
    code.end_detour(code.thunks.compute, index);
    return true;
}

} // namespace teesim::x86

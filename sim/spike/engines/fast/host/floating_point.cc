// Singles and doubles, on the host's unit: see HostFpu. Both machines follow IEEE 754 and detect
// tininess after rounding, so they differ only over NaNs and integers out of range. Those take a
// detour to Spike, which raises at least the flags that the host has by then.
#include "sim/spike/engines/fast/host/parts.h"

namespace teesim::x86 {

namespace {

enum Rounding : u8 { ToNearest = 0, TowardsZero = 1, Dynamic = 7 };

struct FpStep {
    Emitter &code;
    const Step &step;
    bool single = field(step.bits, 25, 25) == 0;
    Width width = single ? Narrow : Wide;
    u8 variant = field(step.bits, 24, 20); // in the place of rs2
    bool to_nearest = step.funct3 == ToNearest || step.funct3 == Dynamic;

    using Emit = void (FpStep::*)() const;
    Emit choose() const {
        const auto if_so = [](bool holds, Emit emit) { return holds ? emit : nullptr; };
        constexpr u8 unsigned_word = 1, unsigned_long = 3;
        if (field(step.bits, 26, 26)) // another format
            return nullptr;
        if (field(step.bits, 6, 0) != OpcodeFp)
            return if_so(to_nearest && __builtin_cpu_supports("fma"), &FpStep::multiply_add);
        switch (field(step.bits, 31, 27)) {
        case 0x00: return if_so(to_nearest, &FpStep::combine<FpAdd>);
        case 0x01: return if_so(to_nearest, &FpStep::combine<FpSubtract>);
        case 0x02: return if_so(to_nearest, &FpStep::combine<FpMultiply>);
        case 0x03: return if_so(to_nearest, &FpStep::combine<FpDivide>);
        case 0x04: return if_so(step.funct3 <= 2, &FpStep::inject_sign);
        case 0x05: return if_so(step.funct3 <= 1, &FpStep::select);
        case 0x08: return if_so(to_nearest && variant == single, &FpStep::change_format);
        case 0x0b: return if_so(to_nearest && variant == 0, &FpStep::square_root);
        case 0x14: return if_so(step.funct3 <= 2, &FpStep::compare);
        case 0x18:
            return if_so((to_nearest || step.funct3 == TowardsZero) && variant < unsigned_long &&
                             variant != unsigned_word,
                         &FpStep::to_integer);
        case 0x1a: return if_so(to_nearest && variant <= unsigned_long, &FpStep::from_integer);
        case 0x1c: return if_so(step.funct3 == 0 && variant == 0, &FpStep::move_to_integer);
        case 0x1e: return if_so(step.funct3 == 0 && variant == 0, &FpStep::move_from_integer);
        default: return nullptr;
        }
    }

    // A single that is not boxed stands for a NaN.
    Address source(unsigned number, bool is_single) const {
        const Address home = code.home(step.operation.sources[number]);
        if (is_single) {
            code.op_immediate(Cmp, Narrow, home + 4, -1);
            code.detour_if(NotEqual);
        }
        return home;
    }
    void with_source(Scalar opcode, Register target, unsigned number) const {
        code.op(scalar(opcode, single), Narrow, target, source(number, single));
    }
    void compare_sources() const {
        with_source(FpMove, xmm0, 0);
        code.op(quiet_compare(single), Narrow, xmm0, source(1, single));
        code.detour_if(Parity);
    }
    void box() const {
        if (single)
            code.store_immediate(Narrow, code.home(step.rd()) + 4, -1);
    }
    void write_result() const {
        code.op(quiet_compare(single), Narrow, xmm0, xmm0);
        code.detour_if(Parity);
        code.op(scalar(FpStore, single), Narrow, xmm0, code.home(step.rd()));
        box();
    }
    void write_bits(Register bits) const {
        code.op(Store, width, bits, code.home(step.rd()));
        box();
    }

    template <Scalar opcode> void combine() const {
        with_source(FpMove, xmm0, 0);
        with_source(opcode, xmm0, 1);
        write_result();
    }
    void multiply_add() const {
        with_source(FpMove, xmm0, 0);
        with_source(FpMove, xmm1, 1);
        code.multiply_add(single, field(step.bits, 3, 3), field(step.bits, 2, 2),
                          source(2, single));
        write_result();
    }
    void square_root() const {
        with_source(FpMove, xmm0, 0);
        code.op(scalar(FpSquareRoot, single), Narrow, xmm0, xmm0);
        write_result();
    }
    // Spike tells the two zeroes apart.
    void select() const {
        compare_sources();
        code.detour_if(Equal);
        with_source(step.funct3 ? FpMaximum : FpMinimum, xmm0, 1);
        write_result();
    }
    void compare() const {
        constexpr std::array by_funct3{BelowOrEqual, Below, Equal};
        compare_sources();
        code.op(SetIf + u32{by_funct3[step.funct3]}, Narrow, 0, rax);
        code.op(MoveUnsigned8, Narrow, rax, rax);
        code.write(step.rd(), rax);
    }
    // It works out whether the first's sign has to change.
    void inject_sign() const {
        constexpr u8 opposite = 1, exclusive_or = 2;
        const u8 sign = single ? 31 : 63;
        code.op(Move, width, rax, source(0, single));
        if (step.funct3 == 0 && step.rs1() == step.rs2())
            return write_bits(rax);
        code.op(Move, width, rcx, source(1, single));
        if (step.funct3 == opposite)
            code.invert(width, rcx);
        if (step.funct3 != exclusive_or)
            code.op(Xor, width, rcx, rax);
        code.shift(Right, width, rcx, sign);
        code.shift(Left, width, rcx, sign);
        code.op(Xor, width, rax, rcx);
        write_bits(rax);
    }

    void change_format() const {
        code.op(scalar(FpMove, !single), Narrow, xmm0, source(0, !single));
        code.op(scalar(FpToOtherFormat, !single), Narrow, xmm0, xmm0);
        write_result();
    }
    // Out of range, the host gives the lowest integer, from which taking 1 overflows.
    void to_integer() const {
        const Width result = variant ? Wide : Narrow;
        code.op(scalar(to_nearest ? FpRound : FpTruncate, single), result, rax, source(0, single));
        code.op_immediate(Cmp, result, rax, 1);
        code.detour_if(Overflow);
        if (result == Narrow)
            code.op(MoveSigned32, Wide, rax, rax);
        code.write(step.rd(), rax);
    }
    void from_integer() const {
        constexpr u8 signed_word = 0, unsigned_word = 1, unsigned_long = 3;
        code.apply(variant == signed_word ? MoveSigned32 : Move,
                   variant == unsigned_word ? Narrow : Wide, rax, step.rs1());
        if (variant == unsigned_long) {
            code.op(Test, Wide, rax, rax);
            code.detour_if(Sign);
        }
        code.op(fp_xor, Narrow, xmm0, xmm0); // or it would wait for the last result
        code.op(scalar(FpFromInteger, single), Wide, xmm0, rax);
        write_result();
    }
    void move_to_integer() const {
        code.apply(single ? MoveSigned32 : Move, Wide, rax, step.rs1());
        code.write(step.rd(), rax);
    }
    void move_from_integer() const { write_bits(code.value_of(step.rs1(), rax)); }
};

} // namespace

bool emit_floating_point(Emitter &code, const Step &step, u32 index) {
    const FpStep fp{code, step};
    const FpStep::Emit emit = step.operation.kind >= Kind::FpMove ? fp.choose() : nullptr;
    if (!emit)
        return false;
    code.op_immediate(Cmp, Narrow, code.at(&code.frame.fp_lease), 0);
    code.detour_if(Equal);
    code.store_immediate(Narrow, code.at(&code.frame.fp_lease), Frame::longest_fp_lease);
    (fp.*emit)();
    code.end_detour(code.thunks.compute, index);
    return true;
}

} // namespace teesim::x86

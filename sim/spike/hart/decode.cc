#include "firmware/include/teesim/marks.h"
#include "sim/spike/hart/instruction.h"

namespace teesim {

namespace {

// A 32-bit instruction, of which each method decodes one group of opcodes.
struct Word {
    u32 bits;
    u8 opcode = field(bits, 6, 0), funct3 = field(bits, 14, 12), funct7 = field(bits, 31, 25);
    u8 rd = field(bits, 11, 7), rs1 = field(bits, 19, 15), rs2 = field(bits, 24, 20);
    i32 i_immediate = sign_extend(field(bits, 31, 20), 12);

    static u8 fp(u8 index) { return first_fp_register + index; }

    Instruction make(Op op, Operation operation, i32 immediate = 0) const {
        return {.bits = bits,
                .op = op,
                .funct3 = funct3,
                .immediate = immediate,
                .operation = operation};
    }

    Instruction alone(Kind kind) const { return make(Op::System, {kind, rd, {rs1, rs2}}); }

    Op integer_op(bool word, bool immediate) const {
        constexpr std::array by_funct3{Op::Add, Op::ShiftLeft,  Op::Less, Op::LessUnsigned,
                                       Op::Xor, Op::ShiftRight, Op::Or,   Op::And};
        const bool shift = funct3 == 1 || funct3 == 5;
        if (word && funct3 != 0 && !shift)
            return Op::Compute;
        // A 64-bit shift takes the sixth bit of its amount from funct7.
        const u8 variant = immediate && !word ? funct7 & ~1 : funct7;
        if (variant == 0 || (immediate && !shift))
            return by_funct3[funct3];
        if (variant == 0x20 && funct3 == 0)
            return Op::Subtract;
        return variant == 0x20 && funct3 == 5 ? Op::ShiftRightArithmetic : Op::Compute;
    }

    Op multiply_op(bool word) const {
        if (funct3 == 0)
            return Op::Multiply;
        if (word || (funct3 != 1 && funct3 != 3))
            return Op::Compute;
        return funct3 == 1 ? Op::MultiplyHigh : Op::MultiplyHighUnsigned;
    }

    Instruction integer() const {
        const bool word = opcode == OpcodeImmediateWord || opcode == OpcodeRegisterWord;
        const bool immediate = opcode == OpcodeImmediate || opcode == OpcodeImmediateWord;
        Instruction result = make(integer_op(word, immediate),
                                  {Kind::Alu, rd, {rs1, immediate ? u8{0} : rs2}}, i_immediate);
        result.word = word;
        result.has_immediate = immediate;
        if (!immediate && funct7 == 1) {
            result.op = multiply_op(word);
            result.operation.kind = funct3 < 4 ? Kind::Multiply : Kind::Divide;
        }
        if (result.op == Op::Less && immediate && rd == 0 && rs1 == 0 &&
            i_immediate >= MARK_PHASE && i_immediate <= MARK_ALARM)
            result.op = Op::Mark;
        return result;
    }

    Instruction memory() const {
        const bool floating = opcode == OpcodeLoadFp || opcode == OpcodeStoreFp;
        const bool store = opcode == OpcodeStore || opcode == OpcodeStoreFp;
        if (floating ? funct3 != 2 && funct3 != 3 : funct3 > (store ? 3 : 6))
            return alone(Kind::Alone);
        const i32 immediate = store ? sign_extend(funct7 << 5 | rd, 12) : i_immediate;
        const u16 offset = immediate;
        const u8 narrow = (funct3 & 3) < 2 ? Short : 0;
        if (store)
            return make(Op::Store, {Kind::Store, 0, {rs1, floating ? fp(rs2) : rs2}, offset},
                        immediate);
        return make(Op::Load, {Kind::Load, floating ? fp(rd) : rd, {rs1}, offset, narrow},
                    immediate);
    }

    Instruction atomic() const {
        constexpr u8 load_reserved = 2, store_conditional = 3;
        const u8 funct5 = funct7 >> 2;
        Instruction result = alone(Kind::Atomic);
        result.operation.traits = (funct5 == store_conditional ? Short : Reads) |
                                  (funct5 == load_reserved ? 0 : Writes) |
                                  (funct7 & 2 ? Acquires : 0) | (funct7 & 1 ? Releases : 0);
        return result;
    }

    Instruction fence() const {
        return make(Op::System, funct3 == 1
                                    ? Operation{.kind = Kind::FetchFence, .traits = Releases}
                                    : Operation{.kind = Kind::Alone, .traits = Acquires});
    }

    Instruction floating_point() const {
        const bool single = (funct7 & 3) != 1;
        const Kind arithmetic = single ? Kind::FpSingle : Kind::FpDouble;
        const Kind divide = single ? Kind::FpDivideSingle : Kind::FpDivideDouble;
        const u8 funct5 = funct7 >> 2;
        const auto compute = [this](Operation operation) { return make(Op::Compute, operation); };
        if (opcode != OpcodeFp)
            return compute({arithmetic, fp(rd), {fp(rs1), fp(rs2), fp(funct5)}});
        switch (funct5) {
        case 0x03: return compute({divide, fp(rd), {fp(rs1), fp(rs2)}});
        case 0x0b: return compute({divide, fp(rd), {fp(rs1)}});                // square root
        case 0x04:                                                             // sign injection
        case 0x05: return compute({Kind::FpMove, fp(rd), {fp(rs1), fp(rs2)}}); // minimum, maximum
        case 0x08: return compute({Kind::FpConvert, fp(rd), {fp(rs1)}});
        case 0x14: return compute({Kind::FpConvert, rd, {fp(rs1), fp(rs2)}}); // compare
        case 0x18: return compute({Kind::FpConvert, rd, {fp(rs1)}});
        case 0x1a: return compute({Kind::FpConvert, fp(rd), {rs1}});
        case 0x1c: return compute({Kind::FpMove, rd, {fp(rs1)}});
        case 0x1e: return compute({Kind::FpMove, fp(rd), {rs1}});
        default: return compute({arithmetic, fp(rd), {fp(rs1), fp(rs2)}});
        }
    }

    Instruction branch() const {
        if (funct3 == 2 || funct3 == 3)
            return alone(Kind::Alone);
        const u32 offset = field(bits, 31, 31) << 12 | field(bits, 7, 7) << 11 |
                           field(bits, 30, 25) << 5 | field(bits, 11, 8) << 1;
        return make(Op::Branch, {Kind::Branch, 0, {rs1, rs2}}, sign_extend(offset, 13));
    }

    Instruction jump() const {
        const u32 offset = field(bits, 31, 31) << 20 | field(bits, 19, 12) << 12 |
                           field(bits, 20, 20) << 11 | field(bits, 30, 21) << 1;
        return make(Op::Jump, {Kind::Branch, rd}, sign_extend(offset, 21));
    }

    Instruction system() const {
        constexpr u32 sret = 0x10200073, mret = 0x30200073;
        if (funct3 == 0 && (funct7 == SfenceVma || funct7 == HfenceVvma || funct7 == HfenceGvma))
            return alone(Kind::TlbFence);
        if (funct3 == 4) // the hypervisor's loads and stores
            return alone(Kind::Atomic);
        if (funct3 == 0)
            return alone(bits == sret || bits == mret ? Kind::TrapReturn : Kind::Alone);
        const u32 csr = field(bits, 31, 20);
        const bool writes = (funct3 & 3) == 1 || rs1 != 0;
        // As in Rocket, writes to the scratch, epc, cause and tval registers flush nothing.
        const bool only_holds = (csr & ~0x203) == 0x140;
        return make(Op::System, {writes && !only_holds ? Kind::CsrWrite : Kind::Alone, rd, {rs1}},
                    csr);
    }

    Instruction decode() const {
        const i32 upper = static_cast<i32>(bits & ~low_bits(12));
        switch (opcode) {
        case OpcodeLui: return make(Op::Lui, {Kind::Alu, rd}, upper);
        case OpcodeAuipc: return make(Op::Auipc, {Kind::Alu, rd}, upper);
        case OpcodeImmediate:
        case OpcodeImmediateWord:
        case OpcodeRegister:
        case OpcodeRegisterWord: return integer();
        case OpcodeLoad:
        case OpcodeLoadFp:
        case OpcodeStore:
        case OpcodeStoreFp: return memory();
        case OpcodeMultiplyAdd:
        case OpcodeMultiplySubtract:
        case OpcodeNegatedSubtract:
        case OpcodeNegatedAdd:
        case OpcodeFp: return floating_point();
        case OpcodeBranch: return branch();
        case OpcodeJal: return jump();
        case OpcodeJalr:
            return funct3 ? alone(Kind::Alone)
                          : make(Op::JumpRegister, {Kind::Branch, rd, {rs1}}, i_immediate);
        case OpcodeAtomic: return atomic();
        case OpcodeFence: return fence();
        case OpcodeSystem: return system();
        default: return alone(Kind::Alone);
        }
    }
};

} // namespace

Instruction decode(u32 bits) {
    const unsigned length = length_of(bits);
    Instruction instruction = Word{length == 2 ? expand(bits) : bits}.decode();
    instruction.bits = bits;
    instruction.length = length;
    return instruction;
}

} // namespace teesim

// The C extension for RV64, as in the unprivileged specification's table of RVC formats.
#include "sim/spike/hart/instruction.h"

namespace teesim {

namespace {

constexpr u32 ra = 1, sp = 2;

u32 r_type(Opcode opcode, u32 funct3, u32 funct7, u32 rd, u32 rs1, u32 rs2) {
    return funct7 << 25 | rs2 << 20 | rs1 << 15 | funct3 << 12 | rd << 7 | opcode;
}

u32 i_type(Opcode opcode, u32 funct3, u32 rd, u32 rs1, u32 immediate) {
    return immediate << 20 | r_type(opcode, funct3, 0, rd, rs1, 0);
}

u32 s_type(Opcode opcode, u32 funct3, u32 rs1, u32 rs2, u32 offset) {
    return r_type(opcode, funct3, field(offset, 11, 5), field(offset, 4, 0), rs1, rs2);
}

struct Fields {
    u32 bits;

    // Bits high to low of the instruction, moved to bit `to`.
    u32 at(unsigned high, unsigned low, unsigned to = 0) const {
        return field(bits, high, low) << to;
    }
    u32 funct3() const { return at(15, 13); }
    u32 rd() const { return at(11, 7); }
    u32 rs2() const { return at(6, 2); }
    u32 short_rs1() const { return 8 + at(9, 7); }
    u32 short_rs2() const { return 8 + at(4, 2); }
    u32 shift() const { return at(12, 12, 5) | at(6, 2); }
    u32 small() const { return sign_extend(shift(), 6); }
};

u32 quadrant0(Fields c) {
    const u32 word = c.at(12, 10, 3) | c.at(6, 6, 2) | c.at(5, 5, 6);
    const u32 doubleword = c.at(12, 10, 3) | c.at(6, 5, 6);
    const u32 frame = c.at(12, 11, 4) | c.at(10, 7, 6) | c.at(6, 6, 2) | c.at(5, 5, 3);
    switch (c.funct3()) {
    case 0: return frame ? i_type(OpcodeImmediate, 0, c.short_rs2(), sp, frame) : 0;
    case 1: return i_type(OpcodeLoadFp, 3, c.short_rs2(), c.short_rs1(), doubleword);
    case 2: return i_type(OpcodeLoad, 2, c.short_rs2(), c.short_rs1(), word);
    case 3: return i_type(OpcodeLoad, 3, c.short_rs2(), c.short_rs1(), doubleword);
    case 5: return s_type(OpcodeStoreFp, 3, c.short_rs1(), c.short_rs2(), doubleword);
    case 6: return s_type(OpcodeStore, 2, c.short_rs1(), c.short_rs2(), word);
    case 7: return s_type(OpcodeStore, 3, c.short_rs1(), c.short_rs2(), doubleword);
    default: return 0;
    }
}

u32 arithmetic(Fields c) {
    const u32 rd = c.short_rs1(), which = c.at(6, 5), funct7 = which == 0 ? 0x20 : 0;
    switch (c.at(11, 10)) {
    case 0: return i_type(OpcodeImmediate, 5, rd, rd, c.shift());
    case 1: return i_type(OpcodeImmediate, 5, rd, rd, c.shift() | 0x400);
    case 2: return i_type(OpcodeImmediate, 7, rd, rd, c.small());
    default: break;
    }
    if (c.at(12, 12))
        return which < 2 ? r_type(OpcodeRegisterWord, 0, funct7, rd, rd, c.short_rs2()) : 0;
    constexpr std::array<u32, 4> sub_xor_or_and{0, 4, 6, 7};
    return r_type(OpcodeRegister, sub_xor_or_and[which], funct7, rd, rd, c.short_rs2());
}

u32 jump(Fields c) {
    const u32 offset =
        sign_extend(c.at(12, 12, 11) | c.at(11, 11, 4) | c.at(10, 9, 8) | c.at(8, 8, 10) |
                        c.at(7, 7, 6) | c.at(6, 6, 7) | c.at(5, 3, 1) | c.at(2, 2, 5),
                    12);
    return field(offset, 20, 20) << 31 | field(offset, 10, 1) << 21 | field(offset, 11, 11) << 20 |
           field(offset, 19, 12) << 12 | OpcodeJal;
}

u32 branch(Fields c) {
    const u32 offset = sign_extend(
        c.at(12, 12, 8) | c.at(11, 10, 3) | c.at(6, 5, 6) | c.at(4, 3, 1) | c.at(2, 2, 5), 9);
    // The offset is short, so bits 11 and 12 are both its sign.
    return s_type(OpcodeBranch, c.funct3() & 1, c.short_rs1(), 0, offset | c.at(12, 12));
}

u32 quadrant1(Fields c) {
    const u32 frame = sign_extend(
        c.at(12, 12, 9) | c.at(6, 6, 4) | c.at(5, 5, 6) | c.at(4, 3, 7) | c.at(2, 2, 5), 10);
    switch (c.funct3()) {
    case 0: return i_type(OpcodeImmediate, 0, c.rd(), c.rd(), c.small());
    case 1: return c.rd() ? i_type(OpcodeImmediateWord, 0, c.rd(), c.rd(), c.small()) : 0;
    case 2: return i_type(OpcodeImmediate, 0, c.rd(), 0, c.small());
    case 3:
        if (c.shift() == 0)
            return 0;
        return c.rd() == sp ? i_type(OpcodeImmediate, 0, sp, sp, frame)
                            : c.small() << 12 | c.rd() << 7 | OpcodeLui;
    case 4: return arithmetic(c);
    case 5: return jump(c);
    default: return branch(c);
    }
}

u32 quadrant2(Fields c) {
    const u32 load_word = c.at(12, 12, 5) | c.at(6, 4, 2) | c.at(3, 2, 6);
    const u32 load_doubleword = c.at(12, 12, 5) | c.at(6, 5, 3) | c.at(4, 2, 6);
    const u32 store_doubleword = c.at(12, 10, 3) | c.at(9, 7, 6);
    const bool add_or_link = c.at(12, 12);
    switch (c.funct3()) {
    case 0: return i_type(OpcodeImmediate, 1, c.rd(), c.rd(), c.shift());
    case 1: return i_type(OpcodeLoadFp, 3, c.rd(), sp, load_doubleword);
    case 2: return c.rd() ? i_type(OpcodeLoad, 2, c.rd(), sp, load_word) : 0;
    case 3: return c.rd() ? i_type(OpcodeLoad, 3, c.rd(), sp, load_doubleword) : 0;
    case 4:
        if (c.rs2())
            return r_type(OpcodeRegister, 0, 0, c.rd(), add_or_link ? c.rd() : 0, c.rs2());
        return c.rd() ? i_type(OpcodeJalr, 0, add_or_link ? ra : 0, c.rd(), 0) : 0;
    case 5: return s_type(OpcodeStoreFp, 3, sp, c.rs2(), store_doubleword);
    case 6: return s_type(OpcodeStore, 2, sp, c.rs2(), c.at(12, 9, 2) | c.at(8, 7, 6));
    default: return s_type(OpcodeStore, 3, sp, c.rs2(), store_doubleword);
    }
}

} // namespace

u32 expand(u16 bits) {
    switch (bits & 3) {
    case 0: return quadrant0({bits});
    case 1: return quadrant1({bits});
    default: return quadrant2({bits});
    }
}

} // namespace teesim

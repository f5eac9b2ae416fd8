// Just enough of x86-64's encoding for the translator.
#pragma once

#include <cstring>

#include "models/support/types.h"

namespace teesim::x86 {

enum Register : u8 { rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15 };
constexpr Register no_register = rsp;      // which cannot be an index
constexpr Register xmm0 = rax, xmm1 = rcx; // to an instruction that takes those

// [base + index << scale + displacement]
struct Address {
    Address operator+(i32 more) const { return {base, displacement + more, index, scale}; }

    Register base;
    i32 displacement = 0;
    Register index = no_register;
    u8 scale = 0;
};

enum Width : u8 { Narrow = 0, Wide = 8 }; // 32 or 64 bits, as REX.W says

// The register operand is the destination, except in AddTo and the stores. The third byte is a
// prefix.
enum Mnemonic : u32 {
    AddTo = 0x01,
    Add = 0x03,
    Or = 0x0b,
    AddWithCarry = 0x13,
    And = 0x23,
    Sub = 0x2b,
    Xor = 0x33,
    Cmp = 0x3b,
    MoveSigned32 = 0x63,
    Test = 0x85,
    Store8 = 0x88,
    Store = 0x89,
    Store16 = 0x660089,
    Move = 0x8b,
    LoadAddress = 0x8d,
    MoveIf = 0x0f40, // plus a Condition
    SetIf = 0x0f90,  // likewise
    Multiply = 0x0faf,
    MoveUnsigned8 = 0x0fb6,
    MoveUnsigned16 = 0x0fb7,
    HighestBit = 0x0fbd,
    MoveSigned8 = 0x0fbe,
    MoveSigned16 = 0x0fbf,
};

// For one single or double: see scalar().
enum Scalar : u32 {
    FpMove = 0x0f10,
    FpStore = 0x0f11,
    FpFromInteger = 0x0f2a,
    FpTruncate = 0x0f2c,
    FpRound = 0x0f2d,
    FpSquareRoot = 0x0f51,
    FpAdd = 0x0f58,
    FpMultiply = 0x0f59,
    FpToOtherFormat = 0x0f5a,
    FpSubtract = 0x0f5c,
    FpMinimum = 0x0f5d,
    FpDivide = 0x0f5e,
    FpMaximum = 0x0f5f,
};
constexpr u32 scalar(Scalar opcode, bool single) { return (single ? 0xf30000 : 0xf20000) | opcode; }
// It sets Parity if either is a NaN, and is otherwise like an unsigned Cmp.
constexpr u32 quiet_compare(bool single) { return single ? 0x0f2e : 0x660f2e; }
constexpr u32 fp_xor = 0x0f57;

enum Condition : u8 {
    Overflow = 0,
    Below = 2, // or carry
    AboveOrEqual = 3,
    Equal = 4,
    NotEqual = 5,
    BelowOrEqual = 6,
    Sign = 8,
    Parity = 10,
    Less = 12,
    GreaterOrEqual = 13,
    LessOrEqual = 14,
};

enum Shift : u8 { Left = 4, Right = 5, RightArithmetic = 7 };

template <typename Pointer> u64 address_of(Pointer pointer) {
    return reinterpret_cast<u64>(pointer);
}
constexpr bool fits_immediate(u64 value) { return static_cast<i32>(value) == i64(value); }

class Assembler {
public:
    template <typename Value> void emit(Value value) {
        std::memcpy(here, &value, sizeof value);
        here += sizeof value;
    }

    // `reg` is a Register, or the digit that extends the opcode.
    void op(u32 opcode, Width width, u8 reg, Register other) {
        begin(opcode, width | (reg >> 3) << 2 | other >> 3);
        emit<u8>(0xc0 | (reg & 7) << 3 | (other & 7));
    }
    void op(u32 opcode, Width width, u8 reg, Address address) {
        const u8 low_byte = opcode == Store8 && reg >= rsp ? 0x40 : 0; // and not ah to bh
        begin(opcode, low_byte | width | (reg >> 3) << 2 | extensions_of(address));
        operand(reg, address);
    }

    // Add, Or, AddWithCarry, And, Sub, Xor or Cmp.
    template <typename Target>
    void op_immediate(Mnemonic opcode, Width width, Target target, i32 value) {
        const bool is_short = value == static_cast<int8_t>(value);
        op(is_short ? 0x83 : 0x81, width, opcode >> 3, target);
        is_short ? emit<int8_t>(value) : emit(value);
    }
    void compare_byte(Address byte, u8 value) {
        op(0x80, Narrow, Cmp >> 3, byte);
        emit(value);
    }
    void store_immediate(Width width, Address target, i32 value) {
        op(0xc7, width, 0, target);
        emit(value);
    }
    // Leaves the flags alone.
    void constant(Register target, u64 value) {
        const bool wide = value >> 32;
        begin(0xb8 + (target & 7), (wide ? Wide : Narrow) | target >> 3);
        wide ? emit(value) : emit<u32>(value);
    }

    void shift(Shift direction, Width width, Register target, u8 amount) {
        op(0xc1, width, direction, target);
        emit(amount);
    }
    void shift_by_cl(Shift direction, Width width, Register target) {
        op(0xd3, width, direction, target);
    }
    void multiply32(Register target, Register source, u32 factor) {
        op(0x69, Narrow, target, source);
        emit(factor);
    }
    // rdx:rax = rax * source
    void multiply128(bool is_signed, Register source) { op(0xf7, Wide, is_signed ? 5 : 4, source); }
    // rax, rdx = rdx:rax / source, rdx:rax % source
    void divide(Width width, Register source) { op(0xf7, width, 6, source); }
    void invert(Width width, Register target) { op(0xf7, width, 2, target); }

    // xmm0 = ±(xmm0 * xmm1) ± addend, rounded once
    void multiply_add(bool single, bool negates_product, bool subtracts, Address addend) {
        constexpr u8 vex = 0xc4, third_map = 2, with_prefix_66 = 1;
        emit(vex);
        emit<u8>(~extensions_of(addend) << 5 | third_map);
        emit<u8>(!single << 7 | (~xmm1 & 15) << 3 | with_prefix_66);
        emit<u8>(0xa9 | negates_product << 2 | subtracts << 1);
        operand(xmm0, addend);
    }

    void push(Register source) { begin(0x50 + (source & 7), source >> 3); }
    void pop(Register target) { begin(0x58 + (target & 7), target >> 3); }
    void call_through(Register target) { op(0xff, Narrow, 2, target); }
    template <typename Target> void jump_through(Target target) { op(0xff, Narrow, 4, target); }
    void ret() { emit<u8>(0xc3); }

    // These end in a displacement, and give its end for aim().
    u8 *call(const u8 *target) { return relative(0xe8, target); }
    u8 *jump(const u8 *target) { return relative(0xe9, target); }
    u8 *jump_if(Condition condition, const u8 *target) {
        return relative(0x0f80 + condition, target);
    }
    void load_address(Register target, const u8 *source) {
        begin(LoadAddress, Wide | (target >> 3) << 2);
        relative((target & 7) << 3 | rbp, source); // which here stands for rip
    }
    static const u8 *target_of(const u8 *jump) {
        i32 displacement = 0;
        std::memcpy(&displacement, jump - sizeof displacement, sizeof displacement);
        return jump + displacement;
    }
    static void aim(u8 *jump, const u8 *target) {
        Assembler{jump - sizeof(i32)}.emit<i32>(target - jump);
    }

    u8 *here = nullptr;

private:
    static u8 extensions_of(Address address) {
        return (address.index >> 3) << 1 | address.base >> 3;
    }
    void begin(u32 opcode, u8 rex) {
        if (opcode >> 16)
            emit<u8>(opcode >> 16);
        if (rex)
            emit<u8>(0x40 | rex);
        if (opcode & 0xff00)
            emit<u8>(opcode >> 8);
        emit<u8>(opcode);
    }
    void operand(u8 reg, Address address) {
        const bool needs_sib = address.index != no_register || (address.base & 7) == rsp;
        const bool is_bare = address.displacement == 0 && (address.base & 7) != rbp;
        const bool is_short = address.displacement == static_cast<int8_t>(address.displacement);
        const u8 mode = is_bare ? 0 : is_short ? 0x40 : 0x80;
        emit<u8>(mode | (reg & 7) << 3 | (needs_sib ? 4 : address.base & 7));
        if (needs_sib)
            emit<u8>(address.scale << 6 | (address.index & 7) << 3 | (address.base & 7));
        if (!is_bare)
            is_short ? emit<int8_t>(address.displacement) : emit(address.displacement);
    }
    u8 *relative(u32 opcode, const u8 *target) {
        begin(opcode, 0);
        emit<i32>(0);
        aim(here, target);
        return here;
    }
};

} // namespace teesim::x86

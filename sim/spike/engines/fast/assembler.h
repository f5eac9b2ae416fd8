// Just enough of x86-64's encoding for the translator.
#pragma once

#include <array>
#include <cstring>

#include "models/support/types.h"

namespace teesim::x86 {

enum Register : u8 { rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15 };
constexpr Register no_register = rsp; // which cannot be an index

// [base + index << scale + displacement]
struct Address {
    Register base;
    i32 displacement = 0;
    Register index = no_register;
    u8 scale = 0;
};

enum Width : u8 { Narrow = 0, Wide = 8 }; // 32 or 64 bits, as REX.W says

// The register operand is the destination, except in the stores.
enum Mnemonic : u16 {
    Add = 0x03,
    Or = 0x0b,
    And = 0x23,
    Sub = 0x2b,
    Xor = 0x33,
    Cmp = 0x3b,
    MoveSigned32 = 0x63,
    Test = 0x85,
    Store8 = 0x88,
    Store = 0x89,
    Move = 0x8b,
    LoadAddress = 0x8d,
    MoveIf = 0x0f40, // plus a Condition
    SetIf = 0x0f90,  // likewise
    Multiply = 0x0faf,
    MoveUnsigned8 = 0x0fb6,
    MoveUnsigned16 = 0x0fb7,
    MoveSigned8 = 0x0fbe,
    MoveSigned16 = 0x0fbf,
};

enum Condition : u8 {
    Below = 2,
    AboveOrEqual = 3,
    Equal = 4,
    NotEqual = 5,
    Less = 12,
    GreaterOrEqual = 13,
};

enum Shift : u8 { Left = 4, Right = 5, RightArithmetic = 7 };

class Assembler {
public:
    explicit Assembler(u8 *start) : here(start) {}

    template <typename Value> void emit(Value value) {
        std::memcpy(here, &value, sizeof value);
        here += sizeof value;
    }

    // `reg` is a Register, or the digit that extends the opcode.
    void op(u16 opcode, Width width, u8 reg, Register other) {
        begin(opcode, width | (reg >> 3) << 2 | other >> 3);
        emit<u8>(0xc0 | (reg & 7) << 3 | (other & 7));
    }
    void op(u16 opcode, Width width, u8 reg, Address address) {
        const bool needs_sib = address.index != no_register || (address.base & 7) == rsp;
        const bool is_short = address.displacement == static_cast<int8_t>(address.displacement);
        begin(opcode, width | (reg >> 3) << 2 | (address.index >> 3) << 1 | address.base >> 3);
        emit<u8>((is_short ? 0x40 : 0x80) | (reg & 7) << 3 | (needs_sib ? 4 : address.base & 7));
        if (needs_sib)
            emit<u8>(address.scale << 6 | (address.index & 7) << 3 | (address.base & 7));
        is_short ? emit<int8_t>(address.displacement) : emit(address.displacement);
    }

    // Add, Or, And, Sub, Xor or Cmp.
    template <typename Target>
    void op_immediate(Mnemonic opcode, Width width, Target target, i32 value) {
        const bool is_short = value == static_cast<int8_t>(value);
        op(is_short ? 0x83 : 0x81, width, opcode >> 3, target);
        is_short ? emit<int8_t>(value) : emit(value);
    }
    void store_immediate(Width width, Address target, i32 value) {
        op(0xc7, width, 0, target);
        emit(value);
    }
    void store16(Address target, Register source) {
        emit<u8>(0x66);
        op(Store, Narrow, source, target);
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

    void push(Register source) { begin(0x50 + (source & 7), source >> 3); }
    void pop(Register target) { begin(0x58 + (target & 7), target >> 3); }
    void call(Register target) { op(0xff, Narrow, 2, target); }
    void jump(Register target) { op(0xff, Narrow, 4, target); }
    void ret() { emit<u8>(0xc3); }

    // These end in a displacement, and give its end for aim().
    u8 *jump() { return relative(0xe9); }
    u8 *jump_if(Condition condition) { return relative(0x0f80 + condition); }
    static void aim(u8 *jump, const u8 *target) {
        Assembler(jump - sizeof(i32)).emit<i32>(target - jump);
    }
    static u8 *target_of(u8 *jump) {
        i32 displacement;
        std::memcpy(&displacement, jump - sizeof displacement, sizeof displacement);
        return jump + displacement;
    }
    // Turns what jump() emitted into a no-op.
    static void cancel_jump(u8 *jump) {
        Assembler(jump - 5).emit(std::array<u8, 5>{0x0f, 0x1f, 0x44});
    }

    u8 *here;

private:
    void begin(u16 opcode, u8 rex) {
        if (rex)
            emit<u8>(0x40 | rex);
        if (opcode >> 8)
            emit<u8>(opcode >> 8);
        emit<u8>(opcode);
    }
    u8 *relative(u16 opcode) {
        begin(opcode, 0);
        emit<i32>(0);
        return here;
    }
};

} // namespace teesim::x86

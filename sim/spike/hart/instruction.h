// What the timing model and the fast engine need to know of an instruction.
#pragma once

#include "models/core/pipeline.h"

namespace teesim {

constexpr unsigned t0 = 5, a0 = 10, a1 = 11, a2 = 12, a7 = 17; // numbers of registers

enum class Op : u8 {
    // The fast engine has code of its own for these.
    Lui,
    Auipc,
    Add,
    Subtract,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightArithmetic,
    Less,
    LessUnsigned,
    Multiply,
    MultiplyHigh,
    MultiplyHighUnsigned,
    Load, // to an integer or a floating-point register
    Store,
    // Left to Spike; touches only registers and fflags.
    Compute,
    // The rest end a block.
    Branch,
    Jump,
    JumpRegister,
    Mark,
    System, // left to Spike, and runs alone
};

struct Instruction {
    u32 bits;
    u8 length = 4;
    Op op = Op::System;
    u8 funct3 = 0;
    bool word = false;          // a 32-bit operation
    bool has_immediate = false; // which stands in for rs2
    i32 immediate = 0;
    Operation operation{};

    u8 rd() const { return operation.destination; }
    u8 rs1() const { return operation.sources[0]; }
    u8 rs2() const { return operation.sources[1]; }
    bool ends_block() const { return op >= Op::Branch; }
    unsigned access_size() const { return 1 << (funct3 & 3); }
};

// Whether a jump that names this register is a call or a return.
constexpr bool links(u8 reg) { return reg == 1 || reg == t0; }

constexpr unsigned length_of(u16 low_half) { return (low_half & 3) == 3 ? 4 : 2; }

// Whether what follows `pc` is in another page, or may reach into one.
constexpr bool ends_page(u64 pc, unsigned length) {
    return pc % page_size + length >= page_size - 2;
}

constexpr u32 field(u32 bits, unsigned high, unsigned low) {
    return bits >> low & low_bits(high - low + 1);
}

constexpr i32 sign_extend(u32 value, unsigned width) {
    return static_cast<i32>(value << (32 - width)) >> (32 - width);
}

enum Opcode : u8 {
    OpcodeLoad = 0x03,
    OpcodeLoadFp = 0x07,
    OpcodeFence = 0x0f,
    OpcodeImmediate = 0x13,
    OpcodeAuipc = 0x17,
    OpcodeImmediateWord = 0x1b,
    OpcodeStore = 0x23,
    OpcodeStoreFp = 0x27,
    OpcodeAtomic = 0x2f,
    OpcodeRegister = 0x33,
    OpcodeLui = 0x37,
    OpcodeRegisterWord = 0x3b,
    OpcodeMultiplyAdd = 0x43,
    OpcodeMultiplySubtract = 0x47,
    OpcodeNegatedSubtract = 0x4b,
    OpcodeNegatedAdd = 0x4f,
    OpcodeFp = 0x53,
    OpcodeBranch = 0x63,
    OpcodeJalr = 0x67,
    OpcodeJal = 0x6f,
    OpcodeSystem = 0x73,
};

enum FenceFunct7 : u8 { SfenceVma = 0x09, HfenceVvma = 0x11, HfenceGvma = 0x31 };

// Anything unknown or reserved becomes Compute or System, for Spike to run or refuse.
Instruction decode(u32 bits);

// The 32-bit instruction that a compressed one stands for, or 0 if there is none.
u32 expand(u16 bits);

} // namespace teesim

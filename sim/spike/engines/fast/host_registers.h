// What each host register holds in translated code. rax, rcx and rdx are scratch.
#pragma once

#include "models/core/pipeline.h"
#include "sim/spike/engines/fast/assembler.h"

namespace teesim::x86 {

// All are kept across calls.
constexpr Register registers = rbx, frame_base = rbp, pages = r12, ram = r13, hart_base = r14,
                   branch_counters = r15;
constexpr std::array kept{registers, frame_base, pages, ram, hart_base, branch_counters};
// `registers` points here, so that every integer register is a short displacement away.
constexpr unsigned middle_register = 16;

// Copies of a0 to a5, reloaded after each call.
constexpr std::array copies{rsi, rdi, r8, r9, r10, r11};
constexpr u8 first_copied = 10;

inline Register copy_of(u8 reg) {
    const unsigned index = reg - first_copied;
    return index < copies.size() ? copies[index] : no_register;
}

inline Address in_frame(u64 offset, Register index = no_register) {
    return {frame_base, static_cast<i32>(offset), index, 2};
}

inline bool is_fp(u8 reg) { return reg >= first_fp_register; }

template <typename Pointer> u64 address_of(Pointer pointer) {
    return reinterpret_cast<u64>(pointer);
}

} // namespace teesim::x86

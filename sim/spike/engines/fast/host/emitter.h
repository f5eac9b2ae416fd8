// What every part of the translator shares: where host code keeps things, and how it reaches a
// slow path. The same code serves every hart, so it finds a hart's state from one register.
#pragma once

#include "models/core/dataflow.h"
#include "sim/spike/engines/fast/frame.h"
#include "sim/spike/engines/fast/host/assembler.h"

namespace teesim::x86 {

// rax, rcx and rdx are scratch. The last three are as in Frame.
constexpr Register hart_base = rbx, pages = rbp, tally = r12, running = r13;
// These hold x8 to x15, which compilers use most. Spike has them only during a slow path.
constexpr std::array pinned{r14, r15, rsi, rdi, r8, r9, r10, r11};
constexpr u8 first_pinned = 8;

inline Register pin_of(u8 reg) {
    const unsigned index = reg - first_pinned;
    return index < pinned.size() ? pinned[index] : no_register;
}

// So that every integer register is a short displacement away.
inline u64 base_of(const Hart &hart) { return address_of(&hart.core.x[16]); }
inline u64 base_of(const Dataflow &flow) { return address_of(&flow.ready[16]); }

// One for each of SlowPaths, which takes its arguments in rax and rdx, and answers in rax.
struct Thunks {
    HostCode access, access_line, write_through, compute, fetch, finish, look_up;
    HostCode time;
    std::array<HostCode, 2> time_branch;
    HostCode take_exit; // from an exit that has carried, whose offset is in rcx
    HostCode arrive;    // this and the next are jumped to
    HostCode leave;
    void (*enter)(u64 base, HostCode first);
};

class Emitter : public Assembler {
public:
    Emitter(const Hart &hart, const Frame &frame, Needs needs)
        : hart(hart), frame(frame), needs(needs) {
        for (unsigned bits = 0; bits < 64; ++bits)
            divide_cycles[63 + bits] = hart.pipeline.divide_cycles(u64{1} << bits, 1);
    }

    // A member of the hart, or of its frame.
    template <typename Member> Address at(const Member *member) const {
        return {hart_base, static_cast<i32>(address_of(member) - base_of(hart))};
    }
    // An element of an array there.
    template <typename Element> Address at(const Element *first, Register index) const {
        return {hart_base, at(first).displacement, index, std::countr_zero(sizeof(Element))};
    }
    Address home(u8 reg) const {
        return at(reg < first_fp_register ? &hart.core.x[reg]
                                          : &hart.core.f[2 * (reg - first_fp_register)]);
    }

    // These take guest registers as `reg`.
    void apply(u32 opcode, Width width, Register target, u8 reg) {
        if (pin_of(reg) != no_register)
            op(opcode, width, target, pin_of(reg));
        else
            op(opcode, width, target, home(reg));
    }
    void read(Register target, u8 reg) {
        if (target != pin_of(reg))
            apply(Move, Wide, target, reg);
    }
    // Where it is pinned, or else `scratch`.
    static Register place_of(u8 reg, Register scratch) {
        return pin_of(reg) == no_register ? scratch : pin_of(reg);
    }
    Register value_of(u8 reg, Register scratch) {
        read(place_of(reg, scratch), reg);
        return place_of(reg, scratch);
    }
    void read_sum(Register target, u8 reg, i32 offset) {
        if (offset)
            op(LoadAddress, Wide, target, Address{value_of(reg, target), offset});
        else
            read(target, reg);
    }
    void write(u8 reg, Register source) {
        if (pin_of(reg) == no_register && reg != 0)
            op(Store, Wide, source, home(reg));
        else if (pin_of(reg) != source && reg != 0)
            op(Move, Wide, pin_of(reg), source);
    }
    // These three may use `scratch`.
    void write_constant(u8 reg, u64 value, Register scratch) {
        if (pin_of(reg) != no_register)
            constant(pin_of(reg), value);
        else if (reg != 0)
            store_constant(home(reg), value, scratch);
    }
    void store_constant(Address target, u64 value, Register scratch) {
        if (fits_immediate(value))
            return store_immediate(Wide, target, static_cast<i32>(value));
        constant(scratch, value);
        op(Store, Wide, scratch, target);
    }
    void compare_constant(Address target, u64 value, Register scratch) {
        if (fits_immediate(value))
            return op_immediate(Cmp, Wide, target, static_cast<i32>(value));
        constant(scratch, value);
        op(Cmp, Wide, scratch, target);
    }

    // A shortcut is some tests, each of which may take a detour, and then end_detour(). That has
    // the detour call a slow path for the step with this index, and come back to here.
    void detour_if(Condition condition) { jump_if(condition, cold.here); }
    u8 *end_detour(HostCode thunk, u32 index) {
        cold.constant(rdx, index);
        cold.call(thunk);
        return cold.jump(here);
    }
    void call_for_step(HostCode thunk, u32 index) {
        constant(rdx, index);
        call(thunk);
    }

    const Hart &hart;
    const Frame &frame;
    const Needs needs;
    std::array<u8, 127> divide_cycles{}; // by how many bits the dividend is longer, plus 63
    Assembler cold; // for detours, which are kept out of the host's instruction cache
    Thunks thunks{};
};

} // namespace teesim::x86

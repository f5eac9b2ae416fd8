// Every guest register is written straight to Spike's register file, so a slow path or an early
// exit finds them all in place. The busiest are also kept in host registers.
#include "sim/spike/engines/fast/translator.h"

#include <cstddef>
#include <ranges>

#include "sim/spike/engines/fast/host_registers.h"

namespace teesim {

using namespace x86;

namespace {

constexpr u64 buffer_size = u64{32} << 20;
constexpr u64 largest_block = u64{1} << 20; // 2,048 instructions, at under 512 bytes each

} // namespace

Translator::Translator(const Hart &hart, const Frame &frame, const BlockTiming &timing,
                       SlowPaths slow_paths)
    : hart(hart), frame(frame), timing(timing), slow_paths(slow_paths),
      buffer(buffer_size, PROT_READ | PROT_WRITE | PROT_EXEC), code(&buffer[0]) {
    clear();
}

bool Translator::full() const { return code.here > &buffer[buffer_size - largest_block]; }

void Translator::clear() {
    code.here = &buffer[0];
    enter = reinterpret_cast<void (*)(HostCode)>(code.here);
    for (const Register each : kept)
        code.push(each);
    code.push(rax); // aligns the stack for calls
    code.constant(registers, address_of(&hart.core.x[middle_register]));
    code.constant(frame_base, address_of(&frame));
    code.op(Move, Wide, pages, in_frame(offsetof(Frame, data_pages)));
    code.constant(ram, address_of(hart.ram.at(hart.ram.range.base)) - hart.ram.range.base);
    code.constant(hart_base, address_of(&hart));
    code.constant(branch_counters, address_of(hart.predictor.counters.entries.data()));
    code.op(Move, Wide, rax, rdi);
    load_copies();
    code.jump(rax);

    leave = code.here;
    code.pop(rax);
    for (const Register each : kept | std::views::reverse)
        code.pop(each);
    code.ret();
}

HostCode Translator::translate(Block &block) {
    code.here += -address_of(code.here) % 32;
    const HostCode start = code.here;
    Line next_line = hart.l1i.line_of(block.physical);
    for (const BlockStep &step : block.steps) {
        const u64 last_byte = block.physical + (step.pc - block.pc) + step.length - 1;
        for (; next_line <= hart.l1i.line_of(last_byte); ++next_line)
            fetch_line(step, next_line);
        // After whatever may leave host code, but while a multiply's operands are in place.
        const bool iterates = step.awaits || hart.pipeline.iterates(step.operation.kind);
        const bool may_leave = step.op >= Op::Load && step.op <= Op::Compute;
        if (iterates && !may_leave)
            call_out(address_of(slow_paths.iterate), address_of(&step));
        if (step.op == Op::Load || step.op == Op::Store) {
            access(step);
        } else if (step.op == Op::Compute) {
            call_out(address_of(slow_paths.compute), address_of(&step));
            leave_if_refused();
        } else if (!step.ends_block() && step.rd() != 0) {
            arithmetic(step);
        }
        if (iterates && may_leave)
            call_out(address_of(slow_paths.iterate), address_of(&step));
    }
    end(block);

    for (const Detour &detour : detours) {
        detour.jumps.aim(code.here);
        if (detour.line != no_line)
            code.constant(rdx, detour.line);
        call_out(detour.function, detour.argument);
        leave_if_refused();
        Assembler::aim(code.jump(), detour.resume);
    }
    detours.clear();
    return start;
}

// Calls function(engine, argument, rdx).
void Translator::call_out(u64 function, u64 argument) {
    code.constant(rdi, address_of(slow_paths.engine));
    code.constant(rsi, argument);
    code.constant(rax, function);
    code.call(rax);
    load_copies();
}

void Translator::load_copies() {
    for (u8 reg = first_copied; copy_of(reg) != no_register; ++reg)
        code.op(Move, Wide, copy_of(reg), home(reg));
}

void Translator::leave_if_refused() {
    code.op(Test, Wide, rax, rax);
    Assembler::aim(code.jump_if(Equal), leave);
}

void Translator::fetch_line(const BlockStep &step, Line line) {
    const u64 slot =
        offsetof(Frame, fetch_lines.readable) + sizeof(Line) * SettledLines::index(line);
    code.op_immediate(Cmp, Narrow, in_frame(slot), line);
    Jumps unsettled;
    unsettled.add(code.jump_if(NotEqual));
    detours.push_back(
        {unsettled, address_of(slow_paths.fetch), address_of(&step), code.here, line});
}

// SettledPages::find() and the test of SettledLines, leaving the physical address in rax.
void Translator::access(const BlockStep &step) {
    const bool store = step.op == Op::Store;
    Jumps jumps;
    const auto scatter_into_rcx = [this](Register key) {
        code.multiply32(rcx, key, SettledLines::scatter);
        code.shift(Right, Narrow, rcx, 32 - SettledLines::index_bits);
    };
    if (is_fp(store ? step.rs2() : step.rd())) {
        code.op_immediate(Cmp, Narrow, in_frame(offsetof(Frame, fp_accessible)), 0);
        jumps.add(code.jump_if(Equal));
    }
    read(rax, step.rs1());
    if (step.immediate)
        code.op_immediate(Add, Wide, rax, step.immediate);

    const u64 table = sizeof(SettledPages) * static_cast<u8>(store ? Access::Store : Access::Load);
    const auto in_table = [table](u64 offset) {
        return Address{pages, static_cast<i32>(table + offset), rcx, 3};
    };
    code.op(Move, Wide, rcx, rax);
    code.shift(Right, Wide, rcx, page_shift);
    scatter_into_rcx(rcx);
    code.op(Move, Wide, rdx, rax);
    // The bits that a misaligned address keeps make it miss.
    code.op_immediate(And, Wide, rdx, static_cast<i32>(-page_size | (step.access_size() - 1)));
    code.op(Cmp, Wide, rdx, in_table(offsetof(SettledPages, pages)));
    jumps.add(code.jump_if(NotEqual));
    code.op(Add, Wide, rax, in_table(offsetof(SettledPages, offsets)));
    if (hart.mmu.dtlb.stamps_uses) {
        code.op(Move, Wide, rcx, in_table(offsetof(SettledPages, stamps)));
        code.op(Move, Wide, rdx, in_hart(&hart.mmu.dtlb.uses));
        code.op_immediate(Add, Wide, rdx, 1);
        code.op(Store, Wide, rdx, in_hart(&hart.mmu.dtlb.uses));
        code.op(Store, Wide, rdx, Address{rcx});
    }

    code.op(Move, Wide, rdx, rax);
    code.shift(Right, Wide, rdx, hart.l1d.line_shift);
    scatter_into_rcx(rdx);
    const u64 lines =
        store ? offsetof(Frame, data_lines.writable) : offsetof(Frame, data_lines.readable);
    code.op(Cmp, Narrow, rdx, in_frame(lines, rcx));
    jumps.add(code.jump_if(NotEqual));

    if (!store && hart.l1d.write_buffer) { // WriteBuffer::load()
        code.op(Move, Narrow, rcx, rax);
        code.op_immediate(And, Narrow, rcx, page_size - WriteBuffer::word_size);
        code.op(Move, Wide, rdx, in_hart(hart.clock.address()));
        code.op_immediate(Add, Wide, rdx, step.before.cycles);
        Address until = in_hart(hart.l1d.write_buffer->queued_until.data());
        until.index = rcx;
        code.op(Cmp, Wide, rdx, until);
        jumps.add(code.jump_if(Below));
    }
    if (store && hart.l1d.write_through) {
        code.op(Move, Wide, rdx, rax);
        call_out(address_of(slow_paths.write_through), address_of(&step));
    }
    detours.push_back({jumps, address_of(slow_paths.access), address_of(&step), code.here});
    timing.emit_access(*this, step);
    transfer(step);
}

void Translator::note_address(const BlockStep &step) {
    code.op(Store, Wide, rax,
            in_frame(offsetof(Frame, addresses) + sizeof(u64) * step.before.instructions));
}

void Translator::transfer(const Step &step) {
    const Address data{ram, 0, rax};
    const unsigned size = step.access_size();
    if (step.op == Op::Store) {
        read(rdx, step.rs2());
        if (size == 2)
            code.store16(data, rdx);
        else
            code.op(size == 1 ? Store8 : Store, size == 8 ? Wide : Narrow, rdx, data);
        return;
    }
    constexpr std::array by_funct3{MoveSigned8,   MoveSigned16,   MoveSigned32, Move,
                                   MoveUnsigned8, MoveUnsigned16, Move};
    code.op(by_funct3[step.funct3], step.funct3 < 4 ? Wide : Narrow, rax, data);
    write(step.rd(), rax);
    if (is_fp(step.rd())) { // Spike keeps each value NaN-boxed in 128 bits
        const i32 start = home(step.rd()).displacement;
        if (size == 4)
            code.store_immediate(Narrow, {registers, start + 4}, -1);
        code.store_immediate(Wide, {registers, start + 8}, -1);
    }
}

void Translator::arithmetic(const Step &step) {
    const Width width = step.word ? Narrow : Wide;
    const auto combine = [&](Mnemonic opcode) {
        if (step.has_immediate)
            code.op_immediate(opcode, width, rax, step.immediate);
        else
            apply(opcode, width, rax, step.rs2());
    };
    const auto shift = [&](Shift direction) {
        if (step.has_immediate)
            return code.shift(direction, width, rax, step.immediate & 63);
        read(rcx, step.rs2());
        code.shift_by_cl(direction, width, rax);
    };
    const auto compare = [&](Condition condition) {
        combine(Cmp);
        code.op(SetIf + u16{condition}, Narrow, 0, rax);
        code.op(MoveUnsigned8, Narrow, rax, rax);
    };

    if (step.op == Op::Lui || step.op == Op::Auipc)
        return write_constant(step.rd(), (step.op == Op::Auipc ? step.pc : 0) + step.immediate);
    read(rax, step.rs1());
    switch (step.op) {
    case Op::Add: combine(Add); break;
    case Op::Subtract: combine(Sub); break;
    case Op::And: combine(And); break;
    case Op::Or: combine(Or); break;
    case Op::Xor: combine(Xor); break;
    case Op::Multiply: combine(Multiply); break;
    case Op::ShiftLeft: shift(Left); break;
    case Op::ShiftRight: shift(Right); break;
    case Op::ShiftRightArithmetic: shift(RightArithmetic); break;
    case Op::Less: compare(Less); break;
    case Op::LessUnsigned: compare(Below); break;
    default:
        read(rcx, step.rs2());
        code.multiply128(step.op == Op::MultiplyHigh, rcx);
        return write(step.rd(), rdx);
    }
    if (step.word)
        code.op(MoveSigned32, Wide, rax, rax);
    write(step.rd(), rax);
}

Address Translator::in_hart(const void *member) const {
    return {hart_base, static_cast<i32>(address_of(member) - address_of(&hart))};
}

Address Translator::home(u8 reg) const {
    const u64 *place = is_fp(reg) ? &hart.core.f[2 * (reg - first_fp_register)] : &hart.core.x[reg];
    return {registers,
            static_cast<i32>(address_of(place) - address_of(&hart.core.x[middle_register]))};
}

void Translator::apply(Mnemonic opcode, Width width, Register target, u8 reg) {
    if (copy_of(reg) != no_register)
        code.op(opcode, width, target, copy_of(reg));
    else
        code.op(opcode, width, target, home(reg));
}

void Translator::read(Register target, u8 reg) { apply(Move, Wide, target, reg); }

void Translator::write(u8 reg, Register source) {
    if (reg != 0)
        code.op(Store, Wide, source, home(reg));
    if (copy_of(reg) != no_register)
        code.op(Move, Wide, copy_of(reg), source);
}

void Translator::write_constant(u8 reg, u64 value) {
    code.constant(rax, value);
    write(reg, rax);
}

} // namespace teesim

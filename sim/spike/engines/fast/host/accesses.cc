// Fetches, loads and stores. Each tests that its page and its line are settled.
#include "sim/spike/engines/fast/host/parts.h"

namespace teesim::x86 {

namespace {

using PageSlot = SettledPages::Slot;

// The rest of SettledPages::find(). It uses rcx and rdx.
void stamp(Emitter &code, const Tlb &tlb, Address slot) {
    if (!tlb.stamps_uses)
        return;
    code.op(Move, Wide, rcx, slot + offsetof(PageSlot, stamp));
    code.op(Move, Wide, rdx, code.at(&tlb.uses));
    code.op_immediate(Add, Wide, rdx, 1);
    code.op(Store, Wide, rdx, code.at(&tlb.uses));
    code.op(Store, Wide, rdx, Address{rcx});
}

// From the virtual address in rax, to that on the host.
void find_page(Emitter &code, const Step &step) {
    constexpr unsigned slot_shift = std::countr_zero(sizeof(PageSlot));
    const Address slot{pages, 0, rcx};
    code.op(Move, Narrow, rcx, rax);
    code.shift(Right, Narrow, rcx, page_shift - slot_shift);
    code.op_immediate(And, Narrow, rcx, (SettledPages::slot_count - 1) << slot_shift);
    code.op(Move, Wide, rdx, rax);
    // The bits that a misaligned address keeps make it miss.
    code.op_immediate(And, Wide, rdx, static_cast<i32>(-page_size | (step.access_size() - 1)));
    code.op(Cmp, Wide, rdx, slot + (step.op == Op::Store ? sizeof(u64) : 0));
    code.detour_if(NotEqual);
    code.op(Add, Wide, rax, slot + offsetof(PageSlot, offset));
    stamp(code, code.hart.mmu.dtlb, slot);
}

void find_line(Emitter &code, const Step &step) {
    const Address slot = code.at(code.frame.data_lines.slots.data(), rcx);
    code.op(Move, Wide, rdx, rax);
    code.shift(Right, Wide, rdx, code.hart.l1d.line_shift);
    code.op(MoveUnsigned16, Narrow, rcx, rdx);
    code.op(Cmp, Narrow, rdx, slot + (step.op == Op::Store ? sizeof(u32) : 0));
    code.detour_if(NotEqual);
}

// Whether WriteBuffer::load() might wait. The clock is as of the latest slow path, so no later.
void pass_queued_stores(Emitter &code, const WriteBuffer &buffer) {
    Address until = code.at(buffer.queued_until.data());
    until.index = rcx;
    code.op(Move, Narrow, rcx, rax);
    code.op_immediate(And, Narrow, rcx, page_size - WriteBuffer::word_size);
    code.op(Move, Wide, rdx, code.at(code.hart.clock.address()));
    code.op(Cmp, Wide, rdx, until);
    code.detour_if(Below);
}

void transfer(Emitter &code, const Step &step) {
    const unsigned size = step.access_size();
    if (step.op == Op::Store) {
        const Mnemonic opcode = size == 1 ? Store8 : size == 2 ? Store16 : Store;
        return code.op(opcode, size == 8 ? Wide : Narrow, code.value_of(step.rs2(), rdx),
                       Address{rax});
    }
    constexpr std::array by_funct3{MoveSigned8,   MoveSigned16,   MoveSigned32, Move,
                                   MoveUnsigned8, MoveUnsigned16, Move};
    const Register target = Emitter::place_of(step.rd(), rax);
    code.op(by_funct3[step.funct3], step.funct3 < 4 ? Wide : Narrow, target, Address{rax});
    if (step.rd() >= first_fp_register && size == 4) { // a single is boxed in a NaN
        code.constant(rdx, ~low_bits(32));
        code.op(Or, Wide, target, rdx);
    }
    code.write(step.rd(), target);
}

} // namespace

void emit_page_check(Emitter &code, const Step &first) {
    const u32 index = SettledPages::slot_count + SettledPages::index(first.pc);
    const Address slot{pages, static_cast<i32>(index * sizeof(PageSlot))};
    code.compare_constant(slot, first.pc & ~low_bits(page_shift), rax);
    code.jump_if(NotEqual, code.thunks.arrive);
    code.compare_constant(slot + offsetof(PageSlot, offset),
                          first.physical + code.hart.ram.host_offset() - first.pc, rax);
    code.jump_if(NotEqual, code.thunks.arrive);
    stamp(code, code.hart.mmu.itlb, slot);
}

void emit_fetch(Emitter &code, Line line, u32 index) {
    const SettledLines &lines = code.frame.fetch_lines;
    const u32 key = lines.key_of(line);
    code.op_immediate(Cmp, Narrow, code.at(&lines.slots[lines.index_of(key)].readable), key);
    code.detour_if(NotEqual);
    code.cold.constant(rax, line);
    code.end_detour(code.thunks.fetch, index);
}

void emit_access(Emitter &code, const Step &step, u32 index) {
    const FirstLevel &l1d = code.hart.l1d;
    const AccessSite site{static_cast<u16>(index), static_cast<u8>(step.access_size()),
                          step.op == Op::Store,
                          std::max(step.rd(), step.rs2()) >= first_fp_register};
    code.read_sum(rax, step.rs1(), step.immediate);
    if (site.floating) {
        code.compare_byte(code.at(&code.frame.moves_fp), false);
        code.detour_if(Equal);
    }
    find_page(code, step);
    u8 *from_page_detour = code.end_detour(code.thunks.access, std::bit_cast<u32>(site));
    find_line(code, step);
    if (step.op == Op::Load && l1d.write_buffer)
        pass_queued_stores(code, *l1d.write_buffer);
    if (step.op == Op::Store && l1d.write_through)
        code.call_for_step(code.thunks.write_through, index);
    code.end_detour(code.thunks.access_line, index);
    Assembler::aim(from_page_detour, code.here);
    if (code.needs.dataflow)
        code.op(Store, Wide, rax, code.at(&code.frame.noted[index]));
    transfer(code, step);
}

} // namespace teesim::x86

// The part of Translator that ends a block, and links it to the next.
#include <utility>

#include "sim/spike/engines/fast/host_registers.h"
#include "sim/spike/engines/fast/translator.h"

namespace teesim {

using namespace x86;

void Translator::end(Block &block) {
    const Step &last = block.last;
    const u64 following = last.pc + last.length;
    if (last.op == Op::Branch && last.immediate != last.length) {
        constexpr std::array by_funct3{Equal, NotEqual,       Equal, Equal,
                                       Less,  GreaterOrEqual, Below, AboveOrEqual};
        read(rax, last.rs1());
        apply(Cmp, Wide, rax, last.rs2());
        u8 *if_taken = code.jump_if(by_funct3[last.funct3]);
        direct_exit(block, false);
        Assembler::aim(if_taken, code.here);
        return direct_exit(block, true);
    }
    if (last.op == Op::Jump && last.rd() == 0)
        return direct_exit(block, true);

    if (last.op == Op::JumpRegister) {
        read(rdx, last.rs1());
        code.op_immediate(Add, Wide, rdx, last.immediate);
        code.op_immediate(And, Wide, rdx, -2);
    } else {
        code.constant(rdx, last.op == Op::Jump ? last.pc + last.immediate : following);
    }
    if (last.op == Op::Jump || last.op == Op::JumpRegister)
        write_constant(last.rd(), following);
    finish(block);
}

void Translator::direct_exit(Block &block, bool taken) {
    const Step &last = block.last;
    timing.emit_exit(*this, block, taken);
    code.constant(rdx, last.pc + (taken ? last.immediate : last.length));
    finish(block);
}

// What FastEngine::finish() would do, in the case that the predictor is settled, no load is
// pending, the deadline is still ahead and the next block is linked. In any other case it falls
// through.
void Translator::shortcut_exit(Block &block, bool taken, const u32 *busy) {
    const Step &last = block.last;
    const Predictor &predictor = hart.predictor;
    Jumps unsettled;
    if (busy) {
        code.constant(rcx, address_of(busy));
        code.op_immediate(Cmp, Narrow, Address{rcx}, 0);
        unsettled.add(code.jump_if(NotEqual));
    }
    if (taken) {
        const auto &targets = predictor.taken_before;
        code.constant(rcx, address_of(&targets.entries[targets.index(last.pc)]));
        code.constant(rax, last.pc);
        code.op(Cmp, Wide, rax, Address{rcx});
        unsettled.add(code.jump_if(NotEqual));
    }
    if (last.op == Op::Branch) {
        code.op(Move, Wide, rdx, in_hart(&predictor.history));
        if (predictor.hashes.empty()) {
            code.op(Move, Narrow, rcx, rdx);
        } else {
            code.constant(rcx, address_of(predictor.hashes.data()));
            code.op(Move, Narrow, rcx, Address{rcx, 0, rdx, 2});
        }
        code.op_immediate(Xor, Narrow, rcx, predictor.counter_index(last.pc, last.length));
        code.op(MoveUnsigned16, Narrow, rcx, Address{branch_counters, 0, rcx, 1});
        code.op_immediate(Cmp, Narrow, rcx,
                          taken ? Predictor::strongly_taken : Predictor::strongly_not_taken);
        unsettled.add(code.jump_if(NotEqual));
    }
    code.op(Move, Wide, rax, in_hart(hart.clock.address()));
    const bool ends_cycle = taken && hart.pipeline.ends_cycle(Redirect::Predicted);
    code.op_immediate(Add, Wide, rax, block.whole.cycles + ends_cycle);
    code.op(Cmp, Wide, rax, in_hart(&hart.deadline));
    unsettled.add(code.jump_if(AboveOrEqual));

    u8 *gate = code.jump(); // until link() opens it
    unsettled.add(gate);
    block.links[taken] = gate;
    code.op(Store, Wide, rax, in_hart(hart.clock.address()));
    code.op_immediate(Add, Wide, in_hart(&hart.instructions), block.whole.instructions);
    if (last.op == Op::Branch) {
        code.op(LoadAddress, Narrow, rdx, Address{rdx, taken, rdx});
        code.op_immediate(And, Narrow, rdx, predictor.history_mask);
        code.op(Store, Wide, rdx, in_hart(&predictor.history));
    }
    code.jump();

    unsettled.aim(code.here);
}

void Translator::link(Block &block, bool taken, const Block &next) {
    u8 *gate = std::exchange(block.links[taken], nullptr);
    if (!gate)
        return;
    // The gate leads to just past the jump that has to be aimed.
    Assembler::aim(Assembler::target_of(gate), next.code);
    Assembler::cancel_jump(gate);
}

// The next pc is in rdx.
void Translator::finish(const Block &block) {
    const Op op = block.last.op;
    call_out(address_of(op == Op::Branch         ? slow_paths.finish_branch
                        : op == Op::Jump         ? slow_paths.finish_jump
                        : op == Op::JumpRegister ? slow_paths.finish_jump_register
                                                 : slow_paths.finish_plain),
             address_of(&block));
    leave_if_refused();
    code.jump(rax);
}

} // namespace teesim

// The end of a block. Host code does the common cases of Hart::predict(), which choose one of the
// TimedBlock's exits. (An out-of-order core has a slow path do that, and time the block.) It pays
// that exit's cost, and goes on to the next block.
#include "sim/spike/engines/fast/host/parts.h"

namespace teesim::x86 {

namespace {

using Exit = TimedBlock::Exit;

constexpr u32 offset_of(Redirect redirect, bool taken = true) {
    return TimedBlock::exit_of(redirect, taken) * sizeof(Exit);
}

class Exits {
public:
    Exits(Emitter &code, const Block &block)
        : code(code), block(block), last(block.steps.back()), predictor(code.hart.predictor) {}

    NearJumps emit() {
        carried = code.cold.here;
        code.cold.call(code.thunks.take_exit);
        code.cold.jump_through(rax);
        if (last.op == Op::Branch)
            branch();
        else if (last.op == Op::Jump)
            jump();
        else if (last.op == Op::JumpRegister)
            jump_register();
        else if (last.op >= Op::Mark)
            finish(code, following);
        else
            go_straight_on();
        return jumps;
    }

private:
    // Each way ends in this, or in go_on() or look_up() with its exit's offset in rcx.
    void finish(Assembler &where) const {
        where.call(code.thunks.finish);
        where.jump_through(rax);
    }
    void finish(Assembler &where, u64 next_pc) const {
        where.constant(rax, next_pc);
        finish(where);
    }

    // The exit then goes by the direction alone, so the host need not wait for the predictor.
    void time(HostCode thunk, bool taken) {
        if (block.groups.size() == 1)
            code.load_address(rdx, reinterpret_cast<HostCode>(block.groups[0]));
        else
            code.constant(rdx, 0);
        code.call(thunk);
        code.constant(rcx, offset_of(taken ? Redirect::Predicted : Redirect::None));
    }

    void go_straight_on() {
        if (code.needs.dataflow)
            time(code.thunks.time, false);
        else
            code.constant(rcx, offset_of(Redirect::None));
        go_on(false);
    }

    void branch() {
        constexpr std::array by_funct3{Equal, NotEqual,       Equal, Equal,
                                       Less,  GreaterOrEqual, Below, AboveOrEqual};
        if (target == following) // which counts as not taken
            return direction(false);
        const Register first = code.value_of(last.rs1(), rax);
        if (last.rs2())
            code.apply(Cmp, Wide, first, last.rs2());
        else
            code.op(Test, Wide, first, first);
        u8 *if_taken = code.jump_if(by_funct3[last.funct3], code.here);
        direction(false);
        Assembler::aim(if_taken, code.here);
        direction(true);
    }

    // For each value of the counter, a byte: its next value, and the exit's offset.
    u32 outcomes(bool taken, Redirect if_right) const {
        u32 bytes = 0;
        for (u8 counter = 0; counter <= Predictor::strongly_taken; ++counter) {
            const bool right = Predictor::says_taken(counter) == taken;
            const u32 offset = offset_of(right ? if_right : Redirect::Mispredicted, taken);
            bytes |= (predictor.trained(counter, taken) | offset) << 8 * counter;
        }
        return bytes;
    }

    // Predictor::branch(), with no branch for the host to mispredict.
    void direction(bool taken) {
        if (code.needs.dataflow) {
            code.constant(rax, std::bit_cast<u64>(BranchSite{last.length == 2, last.pc / 2}));
            time(code.thunks.time_branch[taken], taken);
            return go_on(taken);
        }
        if (taken)
            note_taken(outcomes(true, Redirect::Predicted), outcomes(true, Redirect::Decoded));
        else
            code.constant(rax, outcomes(false, Redirect::None));
        const Address counter = find_counter(taken);
        code.op(MoveUnsigned8, Narrow, rcx, counter);
        code.shift(Left, Narrow, rcx, 3);
        code.shift_by_cl(Right, Narrow, rax);
        code.op(Move, Narrow, rcx, rax);
        code.op_immediate(And, Narrow, rax, Predictor::strongly_taken);
        code.op(Store8, Narrow, rax, counter);
        code.op_immediate(And, Narrow, rcx, 7 * sizeof(Exit));
        go_on(taken);
    }

    // It also moves the history on, and leaves rax alone.
    Address find_counter(bool taken) {
        const i32 index = static_cast<i32>(predictor.counter_index(last.pc, last.length));
        if (!predictor.history_mask) {
            code.op(Move, Wide, rdx, code.at(&code.frame.counters));
            return {rdx, index};
        }
        code.op(Move, Wide, rdx, code.at(&predictor.history));
        code.op(LoadAddress, Narrow, rcx, Address{rdx, taken, rdx});
        code.op_immediate(And, Narrow, rcx, static_cast<i32>(predictor.history_mask));
        code.op(Store, Wide, rcx, code.at(&predictor.history));
        if (!predictor.hashes.empty()) { // every hart's are the same
            code.constant(rcx, address_of(predictor.hashes.data()));
            code.op(Move, Narrow, rdx, Address{rcx, 0, rdx, 2});
        }
        code.op_immediate(Xor, Narrow, rdx, index);
        code.op(Add, Wide, rdx, code.at(&code.frame.counters));
        return {rdx};
    }

    // The last step's entry in one of the predictor's tables. It uses rdx.
    Address entry_in(const Predictor::Table<u64> &table, u64 *const &entries) {
        code.op(Move, Wide, rdx, code.at(&entries));
        return {rdx, static_cast<i32>(table.index(last.pc) * sizeof(u64))};
    }
    Address compare_taken_before() {
        const Address entry = entry_in(predictor.taken_before, code.frame.taken_before);
        code.compare_constant(entry, last.pc, rcx);
        return entry;
    }
    // Predictor::jump(), which gives rax one value or the other.
    void note_taken(u32 if_known, u32 if_not) {
        const Address entry = compare_taken_before();
        if (predictor.associative()) {
            code.detour_if(NotEqual);
            finish(code.cold, target);
            return code.constant(rax, if_known);
        }
        if (fits_immediate(last.pc))
            code.store_constant(entry, last.pc, rcx);
        else
            code.op(Store, Wide, rcx, entry);
        code.constant(rax, if_known);
        code.constant(rdx, if_not);
        code.op(MoveIf + u32{NotEqual}, Narrow, rax, rdx);
    }

    void jump() {
        code.write_constant(last.rd(), following, rax);
        if (code.needs.dataflow) {
            time(code.thunks.time, true);
            return go_on(true);
        }
        note_taken(offset_of(Redirect::Predicted), offset_of(Redirect::Decoded));
        if (links(last.rd()))
            push_return();
        code.op(Move, Narrow, rcx, rax);
        go_on(true);
    }

    // From here on the target is in rax.
    void jump_register() {
        const bool returns = !links(last.rd()) && links(last.rs1());
        code.read_sum(rax, last.rs1(), last.immediate);
        code.op_immediate(And, Wide, rax, -2);
        code.write_constant(last.rd(), following, rcx);
        if (code.needs.dataflow) {
            time(code.thunks.time, true);
            return look_up();
        }
        if (predictor.associative() && !returns)
            return finish(code);
        if (links(last.rd()))
            push_return();
        if (returns) {
            pop_return();
        } else {
            const Address entry = entry_in(predictor.last_target, code.frame.last_target);
            code.op(Move, Wide, rcx, entry);
            code.op(Store, Wide, rax, entry);
        }
        if (code.hart.follows_wrong_paths())
            code.op(Store, Wide, rcx, code.at(&predictor.guessed_target));
        code.op(Cmp, Wide, rax, rcx);
        code.constant(rcx, offset_of(Redirect::Predicted));
        code.constant(rdx, offset_of(Redirect::Mispredicted));
        code.op(MoveIf + u32{NotEqual}, Narrow, rcx, rdx);
        look_up();
    }

    // Predictor::call(), which leaves rax alone.
    void push_return() {
        const i32 size = static_cast<i32>(predictor.returns.size());
        code.op(Move, Narrow, rcx, code.at(&predictor.top));
        code.op_immediate(Add, Narrow, rcx, 1);
        code.op_immediate(Cmp, Narrow, rcx, size);
        code.constant(rdx, 0);
        code.op(MoveIf + u32{Equal}, Narrow, rcx, rdx);
        code.op(Store, Narrow, rcx, code.at(&predictor.top));
        code.op(Move, Wide, rdx, code.at(&code.frame.returns));
        code.op(LoadAddress, Wide, rdx, Address{rdx, 0, rcx, 3});
        code.store_constant({rdx}, following, rcx);
        code.op_immediate(Cmp, Narrow, code.at(&predictor.depth), size);
        code.op_immediate(AddWithCarry, Narrow, code.at(&predictor.depth), 0);
    }

    // Predictor::return_to(), up to its guess in rcx.
    void pop_return() {
        if (predictor.associative()) {
            compare_taken_before();
            code.detour_if(NotEqual);
        }
        code.op_immediate(Cmp, Narrow, code.at(&predictor.depth), 1);
        if (predictor.knows_empty_stack) {
            code.detour_if(Below);
            finish(code.cold);
        }
        code.op_immediate(AddWithCarry, Narrow, code.at(&predictor.depth), -1);
        code.op(Move, Narrow, rdx, code.at(&predictor.top));
        code.constant(rcx, predictor.returns.size());
        code.op(Test, Narrow, rdx, rdx);
        code.op(MoveIf + u32{NotEqual}, Narrow, rcx, rdx);
        code.op_immediate(Sub, Narrow, rcx, 1);
        code.op(Store, Narrow, rcx, code.at(&predictor.top));
        code.op(Move, Wide, rcx, code.at(&code.frame.returns));
        code.op(Move, Wide, rcx, Address{rcx, 0, rdx, 3});
    }

    // Leaves Exit::next, or Exit::node, in `next`.
    void pay(Register next) {
        const Address exit{running, offsetof(TimedBlock, exits), rcx};
        code.op(Add, Wide, tally, exit + offsetof(Exit, cost));
        code.jump_if(Below, carried);
        code.op(Move, Wide, next, exit + offsetof(Exit, next));
    }
    void enter_from_other_page() {
        static_assert(FromOtherPage == 0);
        code.jump_through(Address{running, offsetof(TimedBlock, entrances)});
    }
    void go_on(bool taken) {
        const u64 distance = (taken ? target : following) ^ (following - 1);
        pay(running);
        if (distance >= page_size)
            return enter_from_other_page();
        // An exit carries until it is linked, and so until this is aimed.
        jumps[taken] = {code.jump(code.here),
                        distance >> code.hart.l1i.line_shift ? FromOtherLine : FromSameLine};
    }
    // RecentBlocks::find()
    void look_up() {
        pay(rdx);
        code.op(LoadAddress, Narrow, rcx, Address{rax, 0, rdx});
        code.multiply32(rcx, rcx, RecentBlocks::factor);
        code.shift(Right, Narrow, rcx, 32 - RecentBlocks::index_bits);
        code.op(Move, Wide, running, code.at(code.frame.recent.slots.data(), rcx));
        code.op(Cmp, Wide, rax, Address{running, offsetof(TimedBlock, pc)});
        code.detour_if(NotEqual);
        code.op(Cmp, Wide, rdx, Address{running, offsetof(TimedBlock, entry)});
        code.detour_if(NotEqual);
        enter_from_other_page();
        code.cold.call(code.thunks.look_up);
        code.cold.jump_through(rax);
    }

    Emitter &code;
    const Block &block;
    const Step &last;
    const Predictor &predictor;
    const u64 following = last.pc + last.length, target = last.pc + last.immediate;
    HostCode carried = nullptr; // where an exit goes if its cost does
    NearJumps jumps;
};

} // namespace

NearJumps emit_exits(Emitter &code, const Block &block) { return Exits(code, block).emit(); }

} // namespace teesim::x86

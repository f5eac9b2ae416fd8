// Host code for Dataflow's rule: a function for each group of a block.
#include "models/core/out_of_order.h"
#include "sim/spike/engines/fast/host/parts.h"

namespace teesim::x86 {

namespace {

// Has Evaluator's operations, and emits what each would do.
class Calculator {
public:
    Calculator(Assembler &code, const Dataflow &flow) : code(code), flow(flow) {}

    void begin() {
        set(dispatch, flow.dispatch);
        set(completed, flow.completed);
        set(long_wait, dispatch, Dataflow::short_wait);
        code.constant(waiting, 0);
    }
    void end(Entries entries) {
        set(flow.completed, completed);
        code.shift(Left, Narrow, waiting, std::countr_zero(one(Waiting)));
        code.constant(rax, entries);
        code.op(Add, Wide, rax, waiting);
        code.ret();
    }

    void set(const auto &target, const auto &source, u64 plus = 0) {
        move(place(target), place(source), plus);
    }
    void set_constant(const auto &target, u64 value) {
        code.store_immediate(Wide, place(target), static_cast<i32>(value));
    }
    void raise(Register target, const auto &source) {
        code.op(Cmp, Wide, target, place(source));
        code.op(MoveIf + u32{Below}, Wide, target, place(source));
    }
    void raise(Address target, Register source) {
        set(scratch, target);
        raise(scratch, source);
        set(target, scratch);
    }
    Address element(const auto &array, Register index) const {
        return {base, place(array[0]).displacement, index, 3};
    }
    void if_equal(Register first, Address second, auto then) {
        unless(NotEqual, first, second, then);
    }
    void if_before(Register first, Address second, auto then) {
        unless(AboveOrEqual, first, second, then);
    }
    void find_word() {
        code.op(Move, Wide, address, Address{noted, static_cast<i32>(step * sizeof(u64))});
        code.op_immediate(And, Wide, address, -8);
        code.op(Move, Narrow, word, address);
        code.shift(Right, Narrow, word, 3);
        code.op_immediate(And, Narrow, word, Dataflow::word_count - 1);
    }
    void count_if_waiting() {
        code.op(Cmp, Wide, long_wait, at);
        code.op_immediate(AddWithCarry, Narrow, waiting, 0);
    }

    static constexpr Register at = rax, word = rcx, address = rdx, dispatch = r8, completed = r9;
    u32 step = 0; // in its block

private:
    // A function may use all of these. `scratch` is free whenever the rule needs one.
    static constexpr Register base = rdi, noted = rsi, long_wait = r10, waiting = r11,
                              scratch = rdx;

    static Register place(Register variable) { return variable; }
    static Address place(Address element) { return element; }
    Address place(const u64 &member) const {
        return {base, static_cast<i32>(address_of(&member) - base_of(flow))};
    }

    void move(Register target, Register source, u64 plus) {
        if (plus)
            code.op(LoadAddress, Wide, target, Address{source, static_cast<i32>(plus)});
        else if (target != source)
            code.op(Move, Wide, target, source);
    }
    void move(Register target, Address source, u64 plus) {
        code.op(Move, Wide, target, source);
        move(target, target, plus);
    }
    void move(Address target, Register source, u64 plus) {
        if (plus)
            move(scratch, source, plus);
        code.op(Store, Wide, plus ? scratch : source, target);
    }
    void move(Address target, Address source, u64 plus) {
        move(scratch, source, plus);
        move(target, scratch, 0);
    }
    void unless(Condition condition, Register first, Address second, auto then) {
        code.op(Cmp, Wide, first, second);
        u8 *past = code.jump_if(condition, code.here);
        then();
        Assembler::aim(past, code.here);
    }

    Assembler &code;
    const Dataflow &flow;
};

} // namespace

std::vector<GroupCode> emit_dataflow(Emitter &code, std::span<const Step> steps) {
    auto &timing = static_cast<OutOfOrderTiming &>(*code.hart.timing);
    std::vector<GroupCode> groups;
    for (Calculator work(code, timing.flow); work.step < steps.size();) {
        groups.push_back(reinterpret_cast<GroupCode>(code.here));
        work.begin();
        Entries entries = 0;
        for (u32 index = 0; index < timing.group_size() && work.step < steps.size();
             ++index, ++work.step) {
            timing.flow.run(work, steps[work.step].operation, index, 0);
            entries += entries_of(steps[work.step].operation);
        }
        work.end(entries);
    }
    return groups;
}

} // namespace teesim::x86

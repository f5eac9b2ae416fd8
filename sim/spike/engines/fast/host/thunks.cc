// The ways into host code, and out of it.
#include <ranges>

#include "sim/spike/engines/fast/host/parts.h"

namespace teesim::x86 {

namespace {

// An even number, so that a thunk finds the stack aligned for its own call.
constexpr std::array callee_saved{rbx, rbp, r12, r13, r14, r15};

// `opcode` is Move or Store.
void move_state(Emitter &code, Mnemonic opcode) {
    for (u8 reg = first_pinned; pin_of(reg) != no_register; ++reg)
        code.op(opcode, Wide, pin_of(reg), code.home(reg));
    code.op(opcode, Wide, tally, code.at(&code.frame.tally));
    code.op(opcode, Wide, running, code.at(&code.frame.block));
    if (opcode == Move)
        code.op(Move, Wide, pages, code.at(&code.frame.pages));
}

HostCode emit_thunk(Emitter &code, SlowPaths::Path path) {
    const HostCode start = code.here;
    move_state(code, Store);
    code.op(Move, Wide, rdi, code.at(&code.frame.engine));
    code.op(Move, Wide, rsi, rax);
    code.constant(rax, address_of(path));
    code.call_through(rax);
    move_state(code, Move);
    code.op(Test, Wide, rdx, rdx); // Answer::elsewhere
    code.detour_if(NotEqual);
    code.ret();
    code.cold.pop(rax);
    code.cold.jump_through(rdx);
    return start;
}

} // namespace

Thunks emit_thunks(Emitter &code, const SlowPaths &paths) {
    Thunks thunks{};
    thunks.access = emit_thunk(code, paths.access);
    thunks.access_line = emit_thunk(code, paths.access_line);
    thunks.write_through = emit_thunk(code, paths.write_through);
    thunks.compute = emit_thunk(code, paths.compute);
    thunks.fetch = emit_thunk(code, paths.fetch);
    thunks.finish = emit_thunk(code, paths.finish);
    thunks.time = emit_thunk(code, paths.time);
    for (const bool taken : {false, true})
        thunks.time_branch[taken] = emit_thunk(code, paths.time_branch[taken]);
    thunks.look_up = emit_thunk(code, paths.look_up);

    thunks.take_exit = code.here;
    code.op(Sub, Wide, tally, Address{running, offsetof(TimedBlock, exits), rcx});
    code.op(Move, Narrow, rdx, rcx);
    code.shift(Right, Narrow, rdx, std::countr_zero(sizeof(TimedBlock::Exit)));
    emit_thunk(code, paths.take_exit);

    const HostCode arrive = emit_thunk(code, paths.arrive);
    thunks.arrive = code.here;
    code.call(arrive);
    code.jump_through(rax);

    thunks.enter = reinterpret_cast<decltype(thunks.enter)>(code.here);
    for (const Register each : callee_saved)
        code.push(each);
    code.op(Move, Wide, hart_base, rdi);
    code.op(Move, Wide, rax, rsi);
    move_state(code, Move);
    code.jump_through(rax);

    thunks.leave = code.here; // from a slow path, which has stored the state
    for (const Register each : callee_saved | std::views::reverse)
        code.pop(each);
    code.ret();
    return thunks;
}

} // namespace teesim::x86

// The part of Hart that follows a front end which runs ahead, down a path that is then abandoned.
// Its calls and returns stay on the return stack, and its miss holds up the instruction cache.
#include "sim/spike/hart/hart.h"

namespace teesim {

namespace {

// Beyond the words that it had queued, the front end fetches one for each stage until a branch has
// run, or a system instruction has committed. Rocket's fetches take two cycles.
constexpr int stages_to_branch = 3, stages_to_flush = 4, fetch_stages = 2;

// Spares most instructions their decoding.
bool may_transfer_control(u32 bits) {
    return (bits & 0x73) == OpcodeBranch || (bits & 0x8003) == 0x8001 || (bits & 0xe07f) == 0x8002;
}

const Instruction &decoded(u32 bits) {
    static std::array<Instruction, 1 << 12> recent{}; // bits of 0 transfer no control
    bits &= low_bits(8 * length_of(bits));
    Instruction &instruction = recent[scatter(bits)];
    if (instruction.bits != bits) [[unlikely]]
        instruction = decode(bits);
    return instruction;
}

} // namespace

// Only the step's own page is followed, since a look at the TLB would change that.
void Hart::abandon_path(const Step &step, u64 next_pc) {
    u64 pc = step.pc + step.length;
    if (step.op == Op::Branch && next_pc == pc)
        pc = step.pc + step.immediate;
    else if (step.op == Op::JumpRegister && predictor.guessed_target)
        pc = predictor.guessed_target;

    const u64 to_physical = step.physical - step.pc;
    const auto in_page = [&](u64 address) { return (address ^ step.pc) < page_size; };
    const bool system = step.op == Op::System;
    int left = timing->words_ahead;
    if (run_ahead) // a system instruction is taken to have filled the queue
        left = run_ahead->lead(system ? ~0U : left + 1);
    left += system ? stages_to_flush : stages_to_branch;
    left -= pc != step.pc + step.length && !predictor.holds_target(step.pc);
    u64 word = pc == step.pc + step.length ? (pc - 1) / 4 : 0;
    Line held = l1i.line_of(step.physical);
    for (u32 depth = 0; in_page(pc) && in_page(pc + 3); ++depth) {
        const u32 bits = ram.read<u32>(pc + to_physical);
        const u64 last = pc + length_of(bits) - 1;
        left -= (pc / 4 != word) + (last / 4 != pc / 4);
        word = last / 4;
        if (left < 0)
            break;
        const Line line =
            l1i.line_of((l1i.line_of(pc + to_physical) == held ? last : pc) + to_physical);
        if (std::exchange(held, line) != line && !l1i.cache.touch(line)) {
            if (run_ahead)
                clock.stall(Stall::Icache, run_ahead->miss_in_vain(line, left, depth));
            else if (refill_in_vain)
                refill_in_vain->begin(line, left + fetch_stages);
            break;
        }
        const u64 next = may_transfer_control(bits) ? guess_in_vain(decoded(bits), pc) : last + 1;
        left -= next != last + 1 && !predictor.holds_target(pc);
        word = next == last + 1 ? word : 0;
        pc = next;
    }
    if (run_ahead)
        run_ahead->restart();
}

// Where the front end goes after an instruction that will not run.
u64 Hart::guess_in_vain(const Instruction &instruction, u64 pc) {
    const u64 following = pc + instruction.length, target = pc + instruction.immediate;
    if (instruction.op == Op::Branch)
        return predictor.guesses_taken(pc, instruction.length) ? target : following;
    if (instruction.op != Op::Jump && instruction.op != Op::JumpRegister)
        return following;
    if (links(instruction.rd()))
        predictor.call(following);
    else if (links(instruction.rs1()))
        return predictor.pop_return() ?: following;
    return instruction.op == Op::Jump ? target : predictor.latest_target(pc) ?: following;
}

} // namespace teesim

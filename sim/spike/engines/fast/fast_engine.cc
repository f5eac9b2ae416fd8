#include "sim/spike/engines/fast/fast_engine.h"

#include <utility>

#include "sim/spike/engines/fast/in_order_blocks.h"
#include "sim/spike/engines/fast/out_of_order_blocks.h"

namespace teesim {

namespace {

u64 ecall_cause(const Context &context) {
    const bool guest_kernel = context.virtualised && context.privilege == Privilege::Supervisor;
    return 8 + static_cast<u8>(context.privilege) + guest_kernel;
}

} // namespace

template <typename Blocks>
FastEngine<Blocks>::FastEngine(Hart &hart, Timing &timing, SharedCode &shared)
    : hart(hart), tweak_cache(hart.tweak_cache ? &*hart.tweak_cache : nullptr), reference(hart),
      blocks(hart, timing, frame), code(hart, shared, frame, blocks, slow_paths()),
      pages(hart, frame, code) {
    hart.l1i.cache.settled = &frame.fetch_lines;
    hart.l1d.cache.settled = &frame.data_lines;
    hart.on_store = [this](Range bytes) { code.note_store(bytes); };
}

template <typename Blocks> void FastEngine<Blocks>::run() {
    while (!run_from_pc() || hart.runs_on()) {
    }
}

template <typename Blocks> bool FastEngine<Blocks>::run_from_pc() {
    pages.follow_context();
    make_room();
    const u64 pc = hart.core.pc;
    const u64 physical =
        fetching(blocks.timing, [&] { return pages.translatable ? pages.locate_code(pc) : 0; });
    const Block *block = physical ? code.find(pc, physical, blocks.node) : nullptr;
    if (!block)
        return pages.trap ? take(*pages.trap) : step_by_reference();

    code.run(*block);
    if (latest_slow)
        return leave_early(*latest_slow);
    if (alone)
        run_alone(*std::exchange(alone, nullptr));
    return true;
}

template <typename Blocks>
template <Op op>
HostCode FastEngine<Blocks>::finish(Engine *engine, Block *block, u64 next_pc) {
    Hart &hart = of(engine).hart;
    const Step &last = block->last;
    const Redirect redirect = hart.predict(op, last, next_pc);
    of(engine).blocks.finish(*block, redirect);
    hart.recover(redirect, last, next_pc);
    hart.instructions += block->whole.instructions;

    const bool taken = op != Op::Branch || next_pc != last.pc + last.length;
    Block *&successor = block->successors[2 * static_cast<u8>(redirect) + taken];
    // Within a page, the instruction TLB has nothing new to say.
    if (successor->pc == next_pc && hart.clock.now() < hart.deadline &&
        ((next_pc ^ last.pc) < page_size ||
         of(engine).pages.settled_code(next_pc) == successor->physical)) [[likely]]
        return successor->code;
    return of(engine).follow(*block, next_pc, redirect, successor);
}

// Goes on in host code if the next block is at hand, and remembers the way there.
template <typename Blocks>
[[gnu::noinline]] HostCode FastEngine<Blocks>::follow(Block &block, u64 next_pc, Redirect redirect,
                                                      Block *&successor) {
    blocks.node = blocks.graph.after(block.whole.node, redirect);
    hart.core.pc = next_pc;
    latest_slow = nullptr;
    if (block.last.op >= Op::Mark)
        alone = &block;
    if (alone || hart.clock.now() >= hart.deadline)
        return nullptr;
    const u64 physical = pages.settled_code(next_pc);
    Block *next = physical ? code.find_recent(next_pc, physical, blocks.node) : nullptr;
    if (!next)
        return nullptr;
    successor = next;
    if (redirect <= Redirect::Predicted && (next_pc ^ block.pc) < page_size)
        Translator::link(block, redirect == Redirect::Predicted, *next);
    return next->code;
}

template <typename Blocks> void FastEngine<Blocks>::run_alone(Block &block) {
    constexpr u32 ecall = 0x73;
    const Step &step = block.last;
    if (step.op == Op::Mark) {
        hart.mark = step.immediate;
        return hart.interrupt_engine();
    }
    blocks.issue_alone(block);
    hart.core.pc = step.pc;
    // Spike would throw this trap, and unwinding takes microseconds.
    if (step.bits == ecall) {
        hart.recover_from_trap(step);
        take({ecall_cause(hart.fetch_context)});
    } else if (const std::optional<Trap> raised = hart.execute_alone(step)) {
        take(*raised);
    }
}

template <typename Blocks> bool FastEngine<Blocks>::leave_early(const BlockStep &step) {
    blocks.account(step.first(), step.before);
    hart.instructions += step.before.instructions;
    blocks.node = code.node_before(step);
    hart.core.pc = step.pc;
    return pages.trap ? take(*pages.trap) : step_by_reference();
}

// What this repeats of a fetch or a translation hits again, and so changes nothing.
template <typename Blocks> bool FastEngine<Blocks>::step_by_reference() {
    const bool checkpoint = blocks.by_reference([this] { return reference.step(); });
    hart.mmu.dtlb.looks_again = false;
    return checkpoint;
}

template <typename Blocks> bool FastEngine<Blocks>::take(Trap taken) {
    pages.trap.reset();
    drain();
    hart.take(taken);
    return true;
}

template <typename Blocks> SlowPaths FastEngine<Blocks>::slow_paths() {
    return {this,
            [](Engine *engine, const BlockStep *step) { return of(engine).access(*step); },
            [](Engine *engine, const BlockStep *step, u64 physical) {
                return of(engine).write_through(*step, physical);
            },
            [](Engine *engine, const BlockStep *step) { return of(engine).compute(*step); },
            [](Engine *engine, const BlockStep *step) { of(engine).blocks.iterate(*step); },
            [](Engine *engine, const BlockStep *step, Line line) {
                return of(engine).fetch(*step, line);
            },
            finish<Op::System>,
            finish<Op::Branch>,
            finish<Op::Jump>,
            finish<Op::JumpRegister>};
}

template <typename Blocks> u64 FastEngine<Blocks>::access(const BlockStep &step) {
    latest_slow = &step;
    const bool store = step.op == Op::Store;
    const Range bytes{hart.core.x[step.rs1()] + step.immediate, step.access_size()};
    const bool floating = (store ? step.rs2() : step.rd()) >= first_fp_register;
    if (bytes.base & (bytes.size - 1) || (floating && !frame.fp_accessible))
        return 0;
    const u64 physical = blocks.executing(step, [&] { return access_line(step, bytes); });
    hart.mmu.dtlb.looks_again = !physical && !pages.trap; // in step_by_reference()
    return physical;
}

template <typename Blocks> u64 FastEngine<Blocks>::access_line(const Step &step, Range bytes) {
    const bool store = step.op == Op::Store;
    const u64 physical = pages.locate_data(bytes, store ? Access::Store : Access::Load);
    if (!physical)
        return 0;
    const Range whole_line = Range::around(physical, hart.l1d.line_shift);
    if (store && (code.holds_code(whole_line) || whole_line.overlaps(hart.doorbell)))
        return 0;
    const Line line = hart.l1d.line_of(physical);
    const bool may_fill = !(store && hart.l1d.write_through);
    if (may_fill && takes_tweak_entry(line))
        return 0;
    const u64 misses = hart.l1d.misses;
    blocks.timing.await_data(step.rd(), line,
                             hart.l1d.access_within_line({physical, bytes.size}, store));
    const bool bypassed = store && hart.l1d.write_through && hart.l1d.misses != misses;
    if (!bypassed && !blocks.awaits(line) && !hart.l1d.cache.reports_every_hit())
        frame.data_lines.add(line, store);
    return physical;
}

template <typename Blocks>
[[gnu::flatten]] u64 FastEngine<Blocks>::write_through(const BlockStep &step, u64 physical) {
    return blocks.executing(step, [&] {
        hart.access_clock.stall(Stall::Dcache, hart.l1d.send_store({physical, step.access_size()}));
        return physical;
    });
}

template <typename Blocks> u64 FastEngine<Blocks>::compute(const BlockStep &step) {
    latest_slow = &step;
    return blocks.executing(step, [&] { return !(pages.trap = hart.execute(step)); });
}

template <typename Blocks> u64 FastEngine<Blocks>::fetch(const BlockStep &step, Line line) {
    if (takes_tweak_entry(line)) {
        latest_slow = &step;
        return 0;
    }
    return blocks.fetching(step, [&] {
        hart.fetch_line(line, step.physical, hart.instructions + step.before.instructions);
        frame.fetch_lines.add(line, false);
        return 1;
    });
}

// Bounds the host's memory by starting afresh.
template <typename Blocks> void FastEngine<Blocks>::make_room() {
    if (!code.full())
        return;
    code.clear();
    blocks.clear_graph();
}

// It has no fetch of its own for each instruction, to tell a policy of.
std::unique_ptr<Engine> make_fast_engine(Hart &hart, SharedCode &code) {
    if (hart.l1i.cache.reports_every_hit() || hart.mmu.itlb.reports_every_hit())
        return nullptr;
    if (auto *timing = dynamic_cast<InOrderTiming *>(hart.timing.get()))
        return std::make_unique<FastEngine<InOrderBlocks>>(hart, *timing, code);
    if (auto *timing = dynamic_cast<OutOfOrderTiming *>(hart.timing.get()))
        return std::make_unique<FastEngine<OutOfOrderBlocks>>(hart, *timing, code);
    return nullptr;
}

} // namespace teesim

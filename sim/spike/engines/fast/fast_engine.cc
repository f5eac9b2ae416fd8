#include "sim/spike/engines/fast/fast_engine.h"

#include <utility>

#include "sim/spike/engines/fast/host_fpu.h"
#include "sim/spike/engines/fast/in_order_blocks.h"
#include "sim/spike/engines/fast/out_of_order_blocks.h"
#include "sim/spike/engines/fast/page_lookup.h"
#include "sim/spike/engines/reference_engine.h"

namespace teesim {

namespace {

u64 ecall_cause(const Context &context) {
    const bool guest_kernel = context.virtualised && context.privilege == Privilege::Supervisor;
    return 8 + static_cast<u8>(context.privilege) + guest_kernel;
}

// `Blocks` times the running block, too often for a virtual call. It has:
//
//   needs                    of host code
//   timing                   the CoreTiming, as its own class
//   fetching(index, work)    does `work` at the time of that step's fetch
//   executing(index, work)   likewise, of its execution
//   awaits(line)             whether a load from that line is still on its way
//   is_behind()              whether the block has to end in finish(), whatever its exit costs
//   leave_early(index)       times the steps before that one
//   finish(redirect)         times the whole block; with Needs::dataflow, given a GroupCode too
//   cost_of(block, redirect) for a TimedBlock::Exit
//   issue_alone(block, op)   for the System step that ends it
//   drain()
//   by_reference(work)       does `work`, which drives `timing` itself
template <typename Blocks> class FastEngine final : public Engine {
public:
    using Timing = std::remove_reference_t<decltype(Blocks::timing)>;

    FastEngine(Hart &hart, Timing &timing, Frame &frame, CodeCache &code)
        : hart(hart), frame(frame), code(code),
          tweak_cache(hart.tweak_cache ? &*hart.tweak_cache : nullptr), reference(hart),
          blocks(hart, timing, frame, code.graph), pages(hart, frame, code), fpu(hart.core, frame) {
        frame.engine = this;
        code.add_hart(frame);
        hart.l1i.cache.settled = &frame.fetch_lines;
        hart.l1d.cache.settled = &frame.data_lines;
        hart.on_store = [&code](Range bytes) { code.note_store(bytes); };
    }

    void run() override {
        do {
            if (code.full())
                code.clear();
            const HostCode first = dispatch(false);
            resume();
            code.translator.enter(hart, first);
        } while (std::exchange(needs_room, false));
    }
    void drain() override { blocks.drain(); }

    static SlowPaths slow_paths() {
        return {path<&FastEngine::access>,
                path<&FastEngine::access_line>,
                path<&FastEngine::write_through>,
                path<&FastEngine::compute>,
                path<&FastEngine::fetch>,
                path<&FastEngine::finish>,
                path<&FastEngine::take_exit>,
                path<&FastEngine::look_up>,
                path<&FastEngine::arrive>,
                time,
                {time_branch<false>, time_branch<true>}};
    }

private:
    using Answer = SlowPaths::Answer;
    using Exit = TimedBlock::Exit;

    template <auto method> static Answer path(Engine *engine, u64 first, u64 second) {
        FastEngine &self = *static_cast<FastEngine *>(engine);
        self.collect();
        const Answer answer = (self.*method)(first, second);
        self.resume();
        return answer;
    }

    // These two compute only on integers, and have no tally, so they need no collect() or resume().
    static Answer time(Engine *engine, u64 target, u64 group) {
        FastEngine &self = *static_cast<FastEngine *>(engine);
        const Step &last = self.frame.block->last();
        self.time_block(self.hart.predict(last.op, last, target), group);
        return {target};
    }
    template <bool taken> static Answer time_branch(Engine *engine, u64 word, u64 group) {
        FastEngine &self = *static_cast<FastEngine *>(engine);
        const auto [compressed, half_pc] = std::bit_cast<BranchSite>(word);
        self.time_block(self.hart.predictor.branch(half_pc * 2, compressed ? 2 : 4, taken), group);
        return {};
    }
    [[gnu::always_inline]] void time_block(Redirect redirect, u64 group) {
        if constexpr (Blocks::needs.dataflow) {
            hart.instructions += blocks.finish(redirect, std::bit_cast<GroupCode>(group));
            frame.tally = hart.clock.now() < hart.deadline && !hart.on_checkpoint ? 1 : -1;
        }
    }

    [[gnu::always_inline]] void collect() {
        const Tally tally = Tally::of(Blocks::needs.dataflow ? 0 : frame.tally - tally_at_rest);
        hart.clock.tick(u64{tally.cycles} - tally.bubbles);
        hart.clock.stall(Stall::Branch, tally.bubbles);
        hart.instructions += tally.instructions;
        hart.predictor.mispredictions += tally.mispredictions;
        fpu.collect();
    }
    // Has the tally carry at the deadline, if not sooner.
    [[gnu::always_inline]] void resume() {
        const u64 left = std::min(excess(hart.deadline, hart.clock.now()), Tally::most_cycles);
        const bool skips_exits = left && !blocks.is_behind() && !hart.on_checkpoint;
        const u64 room = skips_exits ? Tally{.cycles = left}.word() : 1;
        frame.tally = tally_at_rest = -room;
        fpu.resume();
    }

    // Between blocks.

    // Runs what has no host code, and gives that of the next block or the way out. `from` is linked
    // to a block that follows at once.
    [[gnu::noinline]] HostCode dispatch(bool at_checkpoint, Exit *from = nullptr) {
        for (;; from = nullptr) {
            const bool stops = at_checkpoint && !hart.runs_on();
            needs_room = !stops && code.full();
            if (stops || needs_room) {
                fpu.end();
                return code.translator.leave();
            }
            fpu.review();
            pages.follow_context();
            const u64 pc = hart.core.pc;
            const u64 physical = fetching(
                blocks.timing, [&] { return pages.translatable ? pages.locate_code(pc) : 0; });
            if (TimedBlock *block = physical ? find(pc, physical) : nullptr) {
                if (from)
                    from->next = block;
                return go_to(*block, FromOtherLine);
            }
            at_checkpoint = trap_or_step();
        }
    }
    TimedBlock *find(u64 pc, u64 physical) {
        TimedBlock *block = frame.recent.find(pc, frame.node);
        if (block && !block->steps.empty() && block->physical == physical)
            return block;
        block = code.find(pc, physical, frame.node);
        if (block)
            frame.recent.add(*block);
        return block;
    }
    HostCode go_to(TimedBlock &block, Entrance entrance) {
        return (frame.block = &block)->entrances[entrance];
    }
    static Answer giving(HostCode next) { return {reinterpret_cast<u64>(next)}; }

    Answer finish(u64 next_pc, u32 /*index*/) {
        const Step &last = frame.block->last();
        const Redirect redirect = hart.predict(last.op, last, next_pc);
        end_block(redirect, next_pc);
        const bool taken = last.op != Op::Branch || next_pc != last.pc + last.length;
        return giving(follow(next_pc, TimedBlock::exit_of(redirect, taken)));
    }
    Answer take_exit(u64 target, u32 exit) {
        const Step &last = frame.block->last();
        const Redirect redirect = TimedBlock::redirect_of(exit);
        hart.predictor.mispredictions += redirect == Redirect::Mispredicted;
        if (last.op != Op::JumpRegister)
            target = last.pc + (TimedBlock::is_taken(exit) ? last.immediate : last.length);
        if (!Blocks::needs.dataflow)
            end_block(redirect, target);
        return giving(follow(target, exit));
    }
    [[gnu::always_inline]] void end_block(Redirect redirect, u64 next_pc) {
        blocks.finish(redirect);
        hart.recover(redirect, frame.block->last(), next_pc);
        hart.instructions += frame.block->instructions;
    }

    [[gnu::always_inline]] HostCode follow(u64 next_pc, u32 exit_index) {
        TimedBlock &block = *frame.block;
        const Step &last = block.last();
        Exit &exit = block.exits[exit_index];
        hart.core.pc = next_pc;
        if (exit.next && hart.runs_on()) [[likely]] {
            if (last.op == Op::JumpRegister) {
                if (TimedBlock *next = frame.recent.find(next_pc, exit.node))
                    return go_to(*next, FromOtherPage);
            } else {
                const bool near = (next_pc ^ last.pc) < page_size;
                return go_to(*exit.next, near ? FromOtherLine : FromOtherPage);
            }
        }
        return link(block, exit_index);
    }
    [[gnu::noinline]] HostCode link(TimedBlock &block, u32 exit_index) {
        const Redirect redirect = TimedBlock::redirect_of(exit_index);
        Exit &exit = block.exits[exit_index];
        frame.node = code.graph.after(block.end, redirect);
        if (block.last().op >= Op::Mark) {
            run_alone(block);
            return dispatch(true);
        }
        const bool indirect = block.last().op == Op::JumpRegister;
        if (indirect)
            exit.node = frame.node;
        const u64 cost = blocks.cost_of(block, redirect);
        const NearJump jump = block.untimed->jumps[TimedBlock::is_taken(exit_index)];
        const HostCode next = dispatch(true, indirect ? nullptr : &exit);
        if (exit.next)
            exit.cost = cost;
        if (!indirect && exit.next && !exit.next->steps.empty())
            Translator::aim(jump, exit.next->untimed->entrances);
        return next;
    }

    Answer look_up(u64 target, u64 node) {
        frame.node = std::bit_cast<TimingNode *>(node);
        hart.core.pc = target;
        return giving(dispatch(true));
    }
    Answer arrive(u64 /*argument*/, u32 /*index*/) {
        TimedBlock &block = *frame.block;
        if (!block.steps.empty() && pages.renew_code(block.pc) == block.physical)
            return giving(block.entrances[FromOtherLine]);
        frame.node = block.entry;
        hart.core.pc = block.pc;
        frame.recent.add(block); // which is most often the one
        return giving(dispatch(true));
    }

    void run_alone(TimedBlock &block) {
        constexpr u32 ecall = 0x73;
        const Step &step = block.last();
        if (step.op == Op::Mark) {
            hart.mark = step.immediate;
            return hart.interrupt_engine();
        }
        blocks.issue_alone(block, step.operation);
        hart.core.pc = step.pc;
        // Spike would throw this trap, and unwinding takes microseconds.
        if (step.bits == ecall) {
            hart.recover_from_trap(step);
            take({ecall_cause(hart.fetch_context)});
        } else if (const std::optional<Trap> raised = hart.execute_alone(step)) {
            take(*raised);
        }
    }

    // Says whether it ended at a checkpoint. What the reference engine repeats of a fetch or a
    // translation hits again, and so changes nothing.
    bool trap_or_step() {
        if (const std::optional<Trap> trap = std::exchange(pages.trap, std::nullopt)) {
            take(*trap);
            return true;
        }
        const bool checkpoint = blocks.by_reference([this] { return reference.step(); });
        hart.mmu.dtlb.looks_again = false;
        return checkpoint;
    }
    void take(Trap trap) {
        fpu.end();
        drain();
        hart.take(trap);
    }

    // Within a block.

    const Step &step_at(u32 index) const { return frame.block->steps[index]; }
    // That may flush the very code that is running.
    bool takes_tweak_entry(Line line) const { return tweak_cache && tweak_cache->lacks(line); }

    [[gnu::noinline]] Answer leave_early(u32 index) {
        blocks.leave_early(index);
        hart.instructions += index;
        frame.node = code.node_before(*frame.block, index);
        hart.core.pc = step_at(index).pc;
        return {0, dispatch(trap_or_step())};
    }

    Answer access(u64 address, u32 word) {
        const auto [index, size, store, floating] = std::bit_cast<AccessSite>(word);
        if (floating && !frame.moves_fp)
            frame.moves_fp = hart.core.fp_state_dirty();
        if (address & (size - 1) || (floating && !frame.moves_fp))
            return leave_early(index);
        if (const u64 physical = pages.renew_data(address, store);
            physical && !hart.l1d.write_through &&
            frame.data_lines.holds(hart.l1d.line_of(physical), store))
            return {physical + hart.ram.host_offset()};
        return after_access(index, blocks.executing(index, [&] {
            const u64 physical =
                pages.locate_data({address, size}, store ? Access::Store : Access::Load);
            return physical ? use_line(step_at(index), physical) : 0;
        }));
    }
    [[gnu::flatten]] Answer access_line(u64 host, u32 index) {
        return after_access(index, blocks.executing(index, [&] {
            return use_line(step_at(index), host - hart.ram.host_offset());
        }));
    }
    Answer after_access(u32 index, u64 physical) {
        if (physical) [[likely]]
            return {physical + hart.ram.host_offset()};
        hart.mmu.dtlb.looks_again = !pages.trap;
        return leave_early(index);
    }
    // Gives the address back, or 0 if the access is one for the reference engine.
    u64 use_line(const Step &step, u64 physical) {
        const bool store = step.op == Op::Store;
        const Range whole_line = Range::around(physical, hart.l1d.line_shift);
        if (store && (code.holds_code(whole_line) || whole_line.overlaps(hart.doorbell)))
            return 0;
        const Line line = hart.l1d.line_of(physical);
        const bool may_fill = !(store && hart.l1d.write_through);
        if (may_fill && takes_tweak_entry(line))
            return 0;
        const u64 misses = hart.l1d.misses;
        blocks.timing.await_data(
            step.rd(), line, hart.l1d.access_within_line({physical, step.access_size()}, store));
        const bool bypassed = !may_fill && hart.l1d.misses != misses;
        if (!bypassed && !blocks.awaits(line) && !hart.l1d.cache.reports_every_hit())
            frame.data_lines.add(line, store);
        return physical;
    }

    [[gnu::flatten]] Answer write_through(u64 host, u32 index) {
        const Range bytes{host - hart.ram.host_offset(), step_at(index).access_size()};
        return {blocks.executing(index, [&] {
            hart.access_clock.stall(Stall::Dcache, hart.l1d.send_store(bytes));
            return host;
        })};
    }

    Answer compute(u64 /*argument*/, u32 index) {
        const Step &step = step_at(index);
        if (blocks.executing(index, [&] { return (pages.trap = hart.execute(step)).has_value(); }))
            return leave_early(index);
        if (!frame.fp_lease && step.operation.kind >= Kind::FpMove)
            fpu.begin();
        return {};
    }

    Answer fetch(u64 line, u32 index) {
        if (takes_tweak_entry(line))
            return leave_early(index);
        // A hit takes no time, unless a wrong path has only just asked for the line.
        if (hart.refill_in_vain || !hart.l1i.cache.touch(line))
            blocks.fetching(index, [&] {
                return hart.fetch_line(line, step_at(index).physical, hart.instructions + index), 0;
            });
        frame.fetch_lines.add(line, false);
        return {};
    }

    Hart &hart;
    Frame &frame;
    CodeCache &code;
    const TweakCache *tweak_cache;
    ReferenceEngine reference;
    Blocks blocks;
    PageLookup pages;
    HostFpu fpu;
    u64 tally_at_rest = 0;   // as resume() left it
    bool needs_room = false; // host code has been left for that
};

template <typename Blocks>
std::unique_ptr<Engine> make(Hart &hart, Frame &frame, std::unique_ptr<CodeCache> &code) {
    auto *timing = dynamic_cast<FastEngine<Blocks>::Timing *>(hart.timing.get());
    if (!timing)
        return nullptr;
    if (!code)
        code = std::make_unique<CodeCache>(hart, frame, Blocks::needs,
                                           FastEngine<Blocks>::slow_paths());
    return std::make_unique<FastEngine<Blocks>>(hart, *timing, frame, *code);
}

} // namespace

// It has no fetch of its own for each instruction, to tell a policy of.
std::unique_ptr<Engine> make_fast_engine(Hart &hart, Frame &frame,
                                         std::unique_ptr<CodeCache> &code) {
    if (hart.l1i.cache.reports_every_hit() || hart.mmu.itlb.reports_every_hit())
        return nullptr;
    std::unique_ptr<Engine> engine = make<InOrderBlocks>(hart, frame, code);
    return engine ? std::move(engine) : make<OutOfOrderBlocks>(hart, frame, code);
}

} // namespace teesim

// In an in-order core, a block's cycles follow from the pipeline's state at its start. Only the
// waits for loads and for the IterativeUnit are left until it has run.
#pragma once

#include "models/core/in_order.h"
#include "sim/spike/engines/fast/code_cache.h"

namespace teesim {

class InOrderBlocks {
public:
    static constexpr Needs needs{};

    InOrderBlocks(Hart &hart, InOrderTiming &timing, Frame &frame, TimingGraph &graph)
        : timing(timing), hart(hart), frame(frame), graph(graph) {}

    // Inside a block, the clock still stands at its start. The models must see the step's own time.
    template <typename Work> u64 fetching(u32 index, Work work) {
        catch_up(2 * index);
        return at(index, work);
    }
    template <typename Work> u64 executing(u32 index, Work work) {
        catch_up(2 * index + 1);
        const u64 result = at(index, work);
        if (timing.pending.any) // perhaps for this very step, which must not wait for itself
            caught_up = 2 * index + 1;
        return result;
    }
    bool awaits(Line line) const { return timing.pending.any && timing.pending.awaits(line); }
    bool is_behind() const { return timing.pending.any | caught_up; }

    void leave_early(u32 index) {
        catch_up(2 * index);
        caught_up = 0;
        hart.clock.tick(frame.block->progress[index].cycles);
    }
    [[gnu::always_inline]] void finish(Redirect redirect) {
        const TimedBlock &block = *frame.block;
        catch_up(2 * block.instructions);
        caught_up = 0;
        timing.words_ahead = block.words_ahead;
        hart.clock.tick(block.cycles + hart.pipeline.ends_cycle(redirect));
        hart.clock.stall(Stall::Branch, hart.pipeline.bubbles(redirect));
        timing.checkpoint();
    }
    // What finish() does, unless it has more to do than count.
    u64 cost_of(const TimedBlock &block, Redirect redirect) const {
        const bool mispredicted = redirect == Redirect::Mispredicted;
        const u64 bubbles = hart.pipeline.bubbles(redirect);
        const u64 cycles = block.cycles + hart.pipeline.ends_cycle(redirect) + bubbles;
        if (block.iterates || (mispredicted && hart.follows_wrong_paths()) ||
            cycles >= Tally::most_cycles)
            return TimedBlock::Exit::always_carries;
        return Tally{mispredicted, bubbles, block.instructions, cycles}.word();
    }

    void issue_alone(TimedBlock &block, const Operation &operation) {
        timing.words_ahead = frame.node->state->words_ahead;
        if (hart.pipeline.serialises)
            return drain();
        TimedBlock::Progress &alone = block.progress[block.steps.size()];
        if (!alone.node) {
            PipelineState state = *frame.node->state;
            const u32 cycles = hart.pipeline.issue_alone(state, operation);
            alone = {graph.after(graph.node_of(state), Redirect::None), cycles, state.awaits != 0,
                     state.slots_at_wait};
        }
        hart.clock.tick(alone.cycles);
        timing.use_unit(operation.kind, alone.awaits, alone.slots_at_wait);
        frame.node = alone.node;
    }
    void drain() {
        timing.checkpoint();
        hart.clock.tick(frame.node->drain_cycles);
        timing.unit.drain(hart.clock);
        frame.node = graph.drained;
    }
    template <typename Work> bool by_reference(Work work) {
        timing.state = *frame.node->state;
        const bool result = work();
        frame.node = graph.node_of(timing.state);
        return result;
    }

    InOrderTiming &timing;

private:
    // Once so many of the running block's steps have issued.
    template <typename Work> [[gnu::always_inline]] u64 at(u32 issued, Work work) {
        const u64 cycles = frame.block->progress[issued].cycles;
        hart.clock.tick(cycles);
        const u64 result = work();
        hart.clock.tick(-cycles);
        return result;
    }

    // Each step has two halves: it waits for loads, and once issued it uses the IterativeUnit.
    [[gnu::always_inline]] void catch_up(u32 halves) {
        if (timing.pending.any | frame.block->iterates)
            replay(halves);
    }
    [[gnu::noinline]] void replay(u32 halves) {
        const TimedBlock &block = *frame.block;
        u32 half = caught_up;
        for (; half < halves && timing.pending.any; ++half) {
            const Operation &operation = block.steps[half / 2].operation;
            if (half % 2)
                use_unit(half / 2);
            else
                at(half / 2, [&] { return timing.pending.wait_for(operation, hart.clock), 0; });
        }
        for (u32 index = half / 2; block.iterates && index < halves / 2; ++index)
            use_unit(index);
        caught_up = std::max(caught_up, halves);
    }
    void use_unit(u32 index) {
        const TimedBlock::Progress &issued = frame.block->progress[index + 1];
        if (!issued.uses_unit)
            return;
        const Step &step = frame.block->steps[index];
        if (step.op != Op::Compute && step.operation.kind == Kind::Multiply)
            hart.load_multiply(step, frame.noted[index]);
        at(index + 1, [&] {
            return timing.use_unit(step.operation.kind, issued.awaits, issued.slots_at_wait), 0;
        });
    }

    Hart &hart;
    Frame &frame;
    TimingGraph &graph;
    u32 caught_up = 0; // halves of the running block's steps
};

} // namespace teesim

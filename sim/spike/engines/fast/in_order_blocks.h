// In an in-order core, a block's cycles follow from the pipeline's state at its start. They are
// worked out once, and only the waits for loads are left until it runs.
#pragma once

#include "models/core/in_order.h"
#include "sim/spike/engines/fast/translator.h"

namespace teesim {

class InOrderBlocks final : public BlockTiming {
public:
    InOrderBlocks(Hart &hart, InOrderTiming &timing, const Frame & /*frame*/)
        : BlockTiming(hart.pipeline), timing(timing), hart(hart) {}

    u32 plan(PipelineState &state, const Operation &operation) const override {
        return hart.pipeline.issue(state, operation);
    }
    void emit_access(Translator & /*translator*/, const BlockStep & /*step*/) const override {}
    void emit_exit(Translator &translator, Block &block, bool taken) const override {
        translator.shortcut_exit(block, taken,
                                 timing.passes_misses ? &timing.pending.any : nullptr);
    }

    // Inside a block, the clock still stands at its start. The models must see the step's own time.
    template <typename Work> u64 fetching(const BlockStep &step, Work work) {
        catch_up(step.first(), step.before.instructions);
        hart.clock.tick(step.before.cycles);
        const u64 result = work();
        hart.clock.tick(-u64{step.before.cycles});
        return result;
    }
    template <typename Work> u64 executing(const BlockStep &step, Work work) {
        return fetching(step, [&] {
            const u64 result = teesim::executing(timing, step.operation, work);
            if (timing.pending.any) // perhaps for this very step, which must not wait for itself
                caught_up = step.before.instructions + 1;
            return result;
        });
    }
    bool awaits(Line line) const { return timing.pending.any && timing.pending.awaits(line); }

    [[gnu::always_inline]] void account(const BlockStep *first, const Progress &progress) {
        catch_up(first, progress.instructions);
        caught_up = 0;
        hart.clock.tick(progress.cycles);
    }
    [[gnu::always_inline]] void finish(const Block &block, Redirect redirect) {
        account(block.steps.data(), block.whole);
        timing.words_ahead = block.words_ahead;
        hart.clock.tick(hart.pipeline.ends_cycle(redirect));
        hart.clock.stall(Stall::Branch, hart.pipeline.bubbles(redirect));
        timing.checkpoint();
    }
    void iterate(const BlockStep &step) {
        catch_up(step.first(), step.before.instructions + 1);
        if (step.op != Op::Compute && step.operation.kind == Kind::Multiply)
            hart.load_multiply(step);
        hart.clock.tick(step.issued_at);
        timing.use_unit(step.operation.kind, step.awaits, step.slots_at_wait);
        hart.clock.tick(-u64{step.issued_at});
    }
    void issue_alone(Block &block) {
        timing.words_ahead = node->state->words_ahead;
        if (hart.pipeline.serialises)
            return drain();
        if (!block.alone.node) {
            PipelineState state = *node->state;
            block.alone.cycles = hart.pipeline.issue_alone(state, block.last.operation);
            block.alone.node = graph.node_of(state);
        }
        hart.clock.tick(block.alone.cycles);
        const PipelineState &state = *block.alone.node->state;
        timing.use_unit(block.last.operation.kind, state.awaits, state.slots_at_wait);
        node = graph.after(block.alone.node, Redirect::None);
    }
    void drain() {
        timing.checkpoint();
        hart.clock.tick(node->drain_cycles);
        timing.unit.drain(hart.clock);
        node = drained;
    }
    template <typename Work> bool by_reference(Work work) {
        timing.state = *node->state;
        const bool result = work();
        node = graph.node_of(timing.state);
        return result;
    }

    InOrderTiming &timing;

private:
    [[gnu::always_inline]] void catch_up(const BlockStep *first, u32 count) {
        if (timing.pending.any)
            wait_for_loads(first, count);
    }
    [[gnu::noinline]] void wait_for_loads(const BlockStep *first, u32 count) {
        for (; caught_up < count && timing.pending.any; ++caught_up) {
            const BlockStep &step = first[caught_up];
            hart.clock.tick(step.before.cycles);
            timing.pending.wait_for(step.operation, hart.clock);
            hart.clock.tick(-u64{step.before.cycles});
        }
    }

    Hart &hart;
    u32 caught_up = 0; // steps of the running block that have had their wait
};

} // namespace teesim

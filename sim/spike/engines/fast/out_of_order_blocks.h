// In an out-of-order core, nothing is known of a block's time before it runs. Host code notes the
// address of each access, and the steps are timed afterwards, or when a slow path needs the time.
#pragma once

#include "models/core/out_of_order.h"
#include "sim/spike/engines/fast/translator.h"

namespace teesim {

class OutOfOrderBlocks final : public BlockTiming {
public:
    OutOfOrderBlocks(Hart &hart, OutOfOrderTiming &timing, const Frame &frame)
        : BlockTiming(hart.pipeline), timing(timing), frame(frame) {}

    u32 plan(PipelineState & /*state*/, const Operation & /*operation*/) const override {
        return 0;
    }
    void emit_access(Translator &translator, const BlockStep &step) const override {
        translator.note_address(step);
    }
    void emit_exit(Translator & /*translator*/, Block & /*block*/, bool /*taken*/) const override {}

    template <typename Work> u64 fetching(const BlockStep &step, Work work) {
        retire(step.first(), step.before.instructions);
        return teesim::fetching(timing, work);
    }
    template <typename Work> u64 executing(const BlockStep &step, Work work) {
        retire(step.first(), step.before.instructions);
        return teesim::executing(timing, step.operation, work);
    }
    bool awaits(Line /*line*/) const { return false; }

    void account(const BlockStep *first, const Progress &progress) {
        retire(first, progress.instructions);
        retired = 0;
    }
    void finish(const Block &block, Redirect redirect) {
        account(block.steps.data(), block.whole);
        timing.redirect(redirect);
    }
    void iterate(const BlockStep & /*step*/) {}
    void issue_alone(Block & /*block*/) { drain(); }
    void drain() { timing.drain(); }
    template <typename Work> bool by_reference(Work work) { return work(); }

    OutOfOrderTiming &timing;

private:
    [[gnu::noinline]] void retire(const BlockStep *first, u32 count) {
        const u32 from = std::exchange(retired, count);
        timing.retire(std::span(first + from, first + count), &frame.addresses[from]);
    }

    const Frame &frame;
    u32 retired = 0; // steps of the running block
};

} // namespace teesim

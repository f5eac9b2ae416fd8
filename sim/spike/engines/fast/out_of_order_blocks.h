// In an out-of-order core, nothing is known of a block's time before it runs. Host code notes the
// address of each access, and more of it then times the block's groups. One in which a slow path
// has needed the time is timed a step at a time.
#pragma once

#include "models/core/out_of_order.h"
#include "sim/spike/engines/fast/code_cache.h"

namespace teesim {

class OutOfOrderBlocks {
public:
    static constexpr Needs needs{.every_exit = true, .dataflow = true};

    OutOfOrderBlocks(Hart & /*hart*/, OutOfOrderTiming &timing, Frame &frame,
                     TimingGraph & /*graph*/)
        : timing(timing), frame(frame) {}

    template <typename Work> u64 fetching(u32 index, Work work) {
        retire(index);
        return teesim::fetching(timing, work);
    }
    template <typename Work> u64 executing(u32 index, Work work) {
        retire(index);
        return teesim::executing(timing, frame.block->steps[index].operation, work);
    }
    bool awaits(Line /*line*/) const { return false; }
    bool is_behind() const { return true; }

    void leave_early(u32 index) {
        retire(index);
        retired = 0;
    }
    [[gnu::always_inline]] void finish(Redirect redirect) {
        if (frame.block->only_group && !retired && timing.is_between_groups()) [[likely]] {
            run(frame.block->only_group);
        } else {
            retire(frame.block->instructions, true);
            retired = 0;
            timing.checkpoint();
        }
        timing.redirect(redirect);
    }
    u64 cost_of(const TimedBlock & /*block*/, Redirect /*redirect*/) const {
        return TimedBlock::Exit::always_carries;
    }

    void issue_alone(TimedBlock & /*block*/, const Operation &operation) {
        timing.issue_alone(operation);
    }
    void drain() { timing.drain(); }
    template <typename Work> bool by_reference(Work work) { return work(); }

    OutOfOrderTiming &timing;

private:
    [[gnu::always_inline]] void run(GroupCode group) {
        timing.end_group(group(x86::base_of(timing.flow), frame.noted.data()));
    }
    // The steps before that one.
    [[gnu::noinline, gnu::flatten]] void retire(u32 count, bool ends_block = false) {
        const TimedBlock &block = *frame.block;
        const u32 size = timing.group_size();
        for (u32 index = std::exchange(retired, count); index < count;) {
            const u32 end = ends_block ? std::min(index + size, count) : index + size;
            if (end <= count && timing.is_between_groups() && index % size == 0) {
                run(block.untimed->groups[index / size]);
                index = end;
            } else {
                timing.run(block.steps[index].operation, frame.noted[index]);
                ++index;
            }
        }
    }

    const Frame &frame;
    u32 retired = 0; // steps of the running block
};

} // namespace teesim

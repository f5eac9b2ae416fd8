// In an out-of-order core, nothing is known of a block's time before it runs. Host code notes the
// address of each access, and more of it then times the block's groups. One in which a slow path
// has needed the time is timed a step at a time.
#pragma once

#include "models/core/out_of_order.h"
#include "sim/spike/engines/fast/code_cache.h"

namespace teesim {

class OutOfOrderBlocks {
public:
    static constexpr Needs needs{.dataflow = true};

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
    // Gives the number of its instructions.
    [[gnu::always_inline]] u32 finish(Redirect redirect, GroupCode only_group = nullptr) {
        const bool at_once = only_group && !retired && timing.is_between_groups();
        const u32 instructions = at_once ? run(only_group) : retire_rest();
        timing.redirect(redirect);
        return instructions;
    }
    // A slow path has timed the block, and left the tally at 1 or -1.
    u64 cost_of(const TimedBlock & /*block*/, Redirect /*redirect*/) const { return 1; }

    void issue_alone(TimedBlock & /*block*/, const Operation &operation) {
        timing.issue_alone(operation);
    }
    void drain() { timing.drain(); }
    template <typename Work> bool by_reference(Work work) { return work(); }

    OutOfOrderTiming &timing;

private:
    [[gnu::always_inline]] u32 run(GroupCode group) {
        const Entries entries = group(x86::base_of(timing.flow), frame.noted.data());
        timing.end_group(entries);
        return instructions_in(entries);
    }
    [[gnu::noinline]] u32 retire_rest() {
        const u32 count = frame.block->instructions;
        retire(count, count);
        retired = 0;
        timing.checkpoint();
        return count;
    }
    // The steps before `count`. No group goes past `limit`.
    [[gnu::noinline, gnu::flatten]] void retire(u32 count, u32 limit = page_size) {
        const TimedBlock &block = *frame.block;
        const u32 size = timing.group_size();
        for (u32 index = std::exchange(retired, count); index < count;) {
            const bool is_whole = std::min(index + size, limit) <= count && !(index & (size - 1));
            if (is_whole && timing.is_between_groups()) {
                index += run(block.untimed->groups[index >> std::countr_zero(size)]);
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

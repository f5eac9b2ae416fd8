// In an out-of-order core, nothing is known of a block's time before it runs. Host code notes the
// address of each access, and the steps are timed afterwards, or when a slow path needs the time.
#pragma once

#include "models/core/out_of_order.h"
#include "sim/spike/engines/fast/code_cache.h"

namespace teesim {

class OutOfOrderBlocks {
public:
    static constexpr Needs needs{.every_exit = true, .addresses = true};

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
    void finish(Redirect redirect) {
        leave_early(frame.block->instructions);
        timing.redirect(redirect);
    }
    u64 cost_of(const TimedBlock & /*block*/, Redirect /*redirect*/) const {
        return TimedBlock::Exit::always_carries;
    }

    void issue_alone(TimedBlock & /*block*/, const Operation & /*operation*/) { drain(); }
    void drain() { timing.drain(); }
    template <typename Work> bool by_reference(Work work) { return work(); }

    OutOfOrderTiming &timing;

private:
    [[gnu::noinline]] void retire(u32 count) {
        const u32 from = std::exchange(retired, count);
        timing.retire(frame.block->steps.subspan(from, count - from), frame.noted.data() + from);
    }

    const Frame &frame;
    u32 retired = 0; // steps of the running block
};

} // namespace teesim

// The time that a core takes over its instructions: in order, or out of order. A simulator runs
// each instruction in program order, and tells this of it.
//
// This folder includes only support/, memory/ and the headers at the top of models/.
#pragma once

#include <memory>

#include "models/core/iterative_unit.h"
#include "models/core/pipeline.h"
#include "models/memory/cache.h"
#include "models/support/clock.h"

namespace teesim {

class CoreTiming {
public:
    // Out of order if the core has a window. `clock` is the hart's.
    static std::unique_ptr<CoreTiming> make(const Settings &settings, const Pipeline &pipeline,
                                            Clock &clock);
    virtual ~CoreTiming() = default;

    // Each pair brackets work on `access_clock` for the next instruction: see fetching() and
    // executing(). Work that adds no time may be skipped.
    virtual void begin_fetch() = 0;
    virtual void end_fetch() = 0;
    virtual void begin_execution(const Operation &operation) = 0;
    virtual void end_execution() = 0;

    // Spends the `cycles` that an access has added. `destination` is 0 unless it is a plain load.
    virtual void await_data(u8 destination, Line line, u32 cycles) = 0;
    // `address` matters only to a load or a store. It may lie whole pages from the physical one.
    virtual void retire(const Operation &operation, u64 address, Redirect redirect) = 0;
    // A stretch of straight code has ended.
    virtual void checkpoint() = 0;

    // The hart's clock catches up with all that is in flight.
    virtual void drain() = 0;
    // Takes the place of drain() ahead of an instruction that runs alone.
    virtual void issue_alone(const Operation & /*operation*/) { drain(); }
    // Takes the place of end_execution() and retire() for an instruction that began after a drain.
    virtual void end_alone() = 0;
    // After a drain, the hart's clock has been moved on.
    virtual void restart() = 0;

    // Whether accesses start out of order, and whether a later one could start before this cycle.
    virtual bool reorders_accesses() const = 0;
    virtual bool may_start_before(u64 cycle) const = 0;

    Clock &access_clock; // on which the MMU and the caches keep time
    int words_ahead = 0; // as in PipelineState, ahead of the latest misprediction or issue_alone()
    IterativeUnit unit;  // to be loaded before an operation that iterates is retired

protected:
    CoreTiming(const Settings &settings, Clock &access_clock)
        : access_clock(access_clock), unit(settings) {}
};

// These two take the timing's own class where the caller knows it, and then make no virtual call.
template <typename Timing, typename Work> auto fetching(Timing &timing, Work work) {
    timing.begin_fetch();
    const auto result = work();
    timing.end_fetch();
    return result;
}

template <typename Timing, typename Work>
auto executing(Timing &timing, const Operation &operation, Work work) {
    timing.begin_execution(operation);
    const auto result = work();
    timing.end_execution();
    return result;
}

} // namespace teesim

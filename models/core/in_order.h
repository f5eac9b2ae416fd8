// An in-order core: a Pipeline, which every miss stops unless it is a load's and loads do not
// block. So the MMU and the caches keep time on the hart's own clock.
#pragma once

#include "models/core/pending_loads.h"
#include "models/core/timing.h"

namespace teesim {

class InOrderTiming final : public CoreTiming {
public:
    InOrderTiming(const Settings &settings, const Pipeline &pipeline, Clock &clock)
        : CoreTiming(settings, clock), passes_misses(!settings.l1d.blocking_loads),
          pipeline(pipeline) {}

    void begin_fetch() override {}
    void end_fetch() override {}
    void begin_execution(const Operation &operation) override {
        pending.wait_for(operation, access_clock);
    }
    void end_execution() override {}

    void await_data(u8 destination, Line line, u32 cycles) override {
        if (passes_misses && destination)
            pending.add(destination, line, cycles, access_clock);
        else
            access_clock.stall(Stall::Dcache, cycles);
    }
    void retire(const Operation &operation, u64 /*address*/, Redirect redirect) override {
        access_clock.tick(pipeline.issue(state, operation));
        use_unit(operation.kind, state.awaits, state.slots_at_wait);
        words_ahead = state.words_ahead;
        const u32 bubbles = pipeline.bubbles(redirect);
        access_clock.tick(pipeline.redirect(state, redirect) - bubbles);
        access_clock.stall(Stall::Branch, bubbles);
    }
    void checkpoint() override { pending.wait_for_all(access_clock); }

    void drain() override {
        checkpoint();
        access_clock.tick(pipeline.drain(state));
        unit.drain(access_clock);
    }
    void issue_alone(const Operation &operation) override {
        words_ahead = state.words_ahead;
        if (pipeline.serialises)
            return drain();
        checkpoint();
        access_clock.tick(pipeline.issue_alone(state, operation));
        use_unit(operation.kind, state.awaits, state.slots_at_wait);
        state.awaits = state.slots_at_wait = 0;
    }
    void end_alone() override {}
    void restart() override {}

    bool reorders_accesses() const override { return false; }
    bool may_start_before(u64 /*cycle*/) const override { return false; }

    // These are public so that a simulator can memoise the pipeline.
    void use_unit(Kind kind, bool awaits, u8 free_slots) {
        if (awaits)
            unit.await(free_slots, access_clock);
        if (pipeline.iterates(kind))
            unit.start(access_clock);
    }
    const bool passes_misses;
    PendingLoads pending;
    PipelineState state;

private:
    const Pipeline &pipeline;
};

} // namespace teesim

#include "models/core/out_of_order.h"

namespace teesim {

OutOfOrderTiming::OutOfOrderTiming(const Settings &settings, const Pipeline &pipeline, Clock &clock)
    : CoreTiming(settings, aside), flow(settings, pipeline), pipeline(pipeline), clock(clock),
      window(settings),
      fetch_slot(ticks_a_cycle / std::max(settings.core.fetch_width, settings.core.width)),
      fetch_lead(settings.core.fetch_queue * flow.slot),
      stages(ticks_of(settings.core.window_cycles)),
      line_shift(__builtin_ctzll(settings.cache.line)) {}

void OutOfOrderTiming::end_fetch() {
    if (aside.now() == fetch_began)
        return;
    const u64 arrival = ticks_at(aside.now()), earlier = instructions_in(group);
    fetched = std::max(fetched, excess(arrival, earlier * fetch_slot));
    flow.dispatch = std::max(flow.dispatch, excess(arrival, earlier * flow.slot));
    catch_up(std::max(flow.completed, ticks_at(fetch_began)));
    clock.stall_until(Stall::Tlb, fetch_began + aside.lost_to(Stall::Tlb));
    clock.stall_until(Stall::Icache, aside.now());
}

void OutOfOrderTiming::begin_execution(const Operation &operation) {
    Evaluator work{flow.dispatch, flow.completed};
    flow.find_issue(work, operation, instructions_in(group));
    aside = Clock(clock_at(work.at) + delay.total);
}

void OutOfOrderTiming::end_execution() {
    delay.add(aside);
    access_end = aside.now();
}

// The wait for its commit is charged to whatever delayed it, as far as that goes.
void OutOfOrderTiming::run(const Operation &operation, u64 address) {
    const u64 earlier = flow.completed;
    Evaluator work{flow.dispatch, flow.completed, address & -u64{8}};
    flow.run(work, operation, instructions_in(group), ticks_of(delay.total));
    if (delay.total) {
        if (operation.kind == Kind::Load)
            flow.note_arrival(Range::around(address, line_shift), work.at);
        catch_up(earlier);
        delay.charge(clock, clock_at(work.at));
    }
    group += entries_of(operation) + work.waiting * one(Waiting);
    if (instructions_in(group) == window.group_size)
        checkpoint();
}

// What the front end had is thrown away.
void OutOfOrderTiming::fetch_from(u64 ticks) {
    const u64 lost = cycle_of(ticks) - cycle_of(fetched);
    fetched = ticks;
    flow.dispatch = std::max(flow.dispatch, fetched);
    clock.stall(Stall::Branch, std::min(lost, excess(clock_at(ticks), clock.now())));
}

// It costs what a misprediction does, from when the store finds the load.
void OutOfOrderTiming::replay() {
    const auto [found_at, load, store] = std::exchange(flow.violation, {});
    const u64 penalty = pipeline.bubbles(Redirect::Mispredicted);
    fetch_from(std::max(fetched, ticks_of(cycle_of(found_at) + 1 + penalty)));
    if (flow.sets.exist)
        flow.sets.join(load, store, cycle_of(found_at));
}

void OutOfOrderTiming::drain() {
    checkpoint();
    const u64 end = std::max(clock_at(fetched), delay.total ? access_end : 0);
    delay.charge(clock, end);
    catch_up(ticks_at(end));
    restart();
}

// The last instruction leaves the window before this one enters it.
void OutOfOrderTiming::issue_alone(const Operation & /*operation*/) {
    drain();
    clock.stall(Stall::System, cycle_of(stages));
    restart();
}

void OutOfOrderTiming::restart() {
    constexpr u64 long_sleep = 1 << 20;
    skipped += excess(clock.now(), clock_at(committed) + long_sleep);
    flow.dispatch = flow.completed = fetched = committed = ticks_at(clock.now());
}

} // namespace teesim

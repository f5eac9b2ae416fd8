#include "models/core/out_of_order.h"

namespace teesim {

OutOfOrderTiming::OutOfOrderTiming(const Settings &settings, const Pipeline &pipeline, Clock &clock)
    : CoreTiming(settings, aside), pipeline(pipeline), clock(clock),
      line_shift(__builtin_ctzll(settings.cache.line)),
      cursor{history.data() + page_size, pipeline.width, static_cast<i64>(settings.core.window)},
      loads(settings.core.load_queue), stores(settings.core.store_queue),
      integer(settings.core.integer_units), memory(settings.core.memory_units),
      multiply(settings.core.multiply_units), floating(settings.fpu.units) {}

void OutOfOrderTiming::make_room_in_history() {
    cursor.next =
        std::copy(cursor.next - std::max(cursor.size, cursor.width), cursor.next, history.data());
}

void OutOfOrderTiming::end_fetch() {
    front_delay.add(aside);
    cursor.front = aside.now();
}

void OutOfOrderTiming::begin_execution(const Operation &operation) {
    const u64 start = std::max(dispatch_cycle(cursor, operation.kind), operands_ready(operation));
    aside = Clock(start + delay.total);
}

void OutOfOrderTiming::end_execution() {
    delay.add(aside);
    access_end = aside.now();
}

// The wait for its commit is charged to whatever delayed it, as far as that goes.
void OutOfOrderTiming::commit(const Operation &operation, u64 address) {
    if (cursor.next == history.end())
        make_room_in_history();
    const u64 front = cursor.front;
    time(cursor, operation, address, delay.total);
    front_delay.charge(clock, front);
    delay.charge(clock, cursor.commit);
    clock.tick(excess(cursor.commit, clock.now()));
}

// Nothing is dispatched beside a taken branch, and after a wrong guess, not until it has run.
void OutOfOrderTiming::redirect(Redirect redirect) {
    if (redirect == Redirect::None)
        return;
    const u64 next_group = cursor.front + 1;
    const u64 known = redirect == Redirect::Mispredicted ? integer_complete : 0;
    cursor.front = std::max(next_group, known) + pipeline.bubbles(redirect);
    front_delay.by_cause[0] = front_delay.total = cursor.front - next_group;
}

void OutOfOrderTiming::drain() {
    const u64 end = std::max(cursor.front, delay.total ? access_end : 0);
    front_delay.charge(clock, cursor.front);
    delay.charge(clock, end);
    clock.tick(excess(end, clock.now()));
    restart();
}

void OutOfOrderTiming::restart() { cursor.front = cursor.commit = clock.now(); }

} // namespace teesim

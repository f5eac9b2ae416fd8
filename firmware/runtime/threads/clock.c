#include "runtime/threads/clock.h"

#include "runtime/runtime.h"
#include "runtime/threads/threads.h"

#define LONGEST_SECONDS (1L << 30) /* anything longer is as good as for ever */
/* What the program's clocks show at power-on. lighttpd, for one, takes second 0 for "never". */
#define FIRST_SECOND 1
/* A timer that repeated more often would leave the program no time. It counts overruns instead. */
#define RESPITE_CYCLES 20000

u64 timers_set, setup_ticks, setup_began = NEVER;

static struct tree *timers_on(struct clock *clock) {
    static struct tree timers;
    return clock ? &clock->timers : &timers;
}

static struct timer *earliest_on(struct clock *clock) {
    return MEMBER_AT(tree_first(timers_on(clock)), struct timer, node);
}

u64 ticks_on(const struct clock *clock) { return clock ? clock->ticks : ticks_now(); }

void timer_set(struct timer *timer, u64 time) {
    if (timer->is_set)
        tree_remove(timers_on(timer->clock), &timer->node);
    timers_set += (time != NEVER) - timer->is_set;
    timer->time = time;
    timer->is_set = time != NEVER;
    if (!timer->is_set)
        return;
    if (timer->clock && !timer->clock->timers.root)
        interrupt_busy_harts(); /* which may be the ones that advance it */
    tree_insert(timers_on(timer->clock), &timer->node, time);
}

u64 next_timer(void) {
    const struct timer *timer = earliest_on(NULL);
    return timer ? timer->node.key : NEVER;
}

static void unset(struct timer *timer) {
    tree_remove(timers_on(timer->clock), &timer->node);
    timer->is_set = false;
    timers_set--;
}

void fire_timers(struct clock *clock) {
    u64 now = ticks_on(clock);
    for (struct timer *timer = earliest_on(clock); timer && timer->node.key <= now;
         timer = earliest_on(clock)) {
        unset(timer);
        timer->fire(timer);
    }
}

void cancel_timers(struct clock *clock) {
    each_member(struct timer, timer, &clock->timers, node) {
        unset(timer);
        timer->clock = NULL;
    }
}

struct linux_time time_of(u64 ticks, long parts) {
    u64 frequency = launch.timer_frequency;
    return (struct linux_time){ticks / frequency, ticks % frequency * parts / frequency};
}

long ticks_of(struct linux_time time, long parts) {
    if (time.seconds < 0 || time.parts < 0 || time.parts >= parts)
        return -EINVAL;
    u64 frequency = launch.timer_frequency;
    return min(time.seconds, LONGEST_SECONDS) * frequency +
           (time.parts * frequency + parts - 1) / parts;
}

long read_ticks(u64 address, long parts) {
    struct linux_time time;
    TRY(copy_in(&time, address, sizeof time));
    return ticks_of(time, parts);
}

u64 hundredths(u64 ticks) { return ticks / (launch.timer_frequency / 100); }

u64 clock_now(void) { return ticks_now() + FIRST_SECOND * launch.timer_frequency; }

u64 deadline_at(u64 shown) { return shown - min(shown, FIRST_SECOND * launch.timer_frequency); }

long call_expires_after(u64 address) {
    if (!address || current->retrying)
        return call_expires(NEVER);
    return call_expires(ticks_on(current->timeout.clock) + TRY(read_ticks(address, NANOSECONDS)));
}

long call_expires_at(u64 address) {
    if (!address || current->retrying)
        return call_expires(NEVER);
    u64 shown = TRY(read_ticks(address, NANOSECONDS));
    return call_expires(current->timeout.clock ? shown : deadline_at(shown));
}

u64 interval_elapsed(struct interval_timer *timer) {
    if (!timer->period)
        return 1;
    u64 now = ticks_on(timer->timer.clock), periods = 1 + (now - timer->timer.time) / timer->period;
    u64 next = timer->timer.time + periods * timer->period;
    u64 respite = min(RESPITE_CYCLES * port_time() / port_cycle(), launch.timer_frequency / 1000);
    timer_set(&timer->timer, timer->period < respite ? max(next, now + respite) : next);
    timer->timer.time = next;
    return periods;
}

long interval_exchange(struct interval_timer *timer, u64 wanted, u64 previous, bool absolute,
                       long parts) {
    u64 now = ticks_on(timer->timer.clock);
    u64 left = timer->timer.is_set ? max(timer->timer.time, now + 1) - now : 0;
    struct linux_time before[] = {time_of(timer->period, parts), time_of(left, parts)};
    before[1].parts += left && !before[1].seconds && !before[1].parts;
    if (wanted) {
        u64 period = TRY(read_ticks(wanted, parts));
        u64 first = TRY(read_ticks(wanted + sizeof(struct linux_time), parts));
        timer->period = period;
        timer_set(&timer->timer, !first               ? NEVER
                                 : !absolute          ? now + first
                                 : timer->timer.clock ? first
                                                      : deadline_at(first));
    }
    return copy_out_if_asked(previous, before, sizeof before);
}

#include "runtime/clock.h"

#include "runtime/runtime.h"
#include "runtime/threads.h"

#define LONGEST_SECONDS (1L << 24) /* anything longer is as good as for ever */
/* What the program's clocks show at power-on. lighttpd, for one, takes second 0 for "never". */
#define FIRST_SECOND 1

enum { CLOCK_PROCESS = 2, CLOCK_THREAD = 3, CLOCKS = 12, TIMER_ABSTIME = 1 };

static struct timer *timers; /* the earliest first */

void timer_set(struct timer *timer, u64 time) {
    struct timer **link = &timers;
    if (timer->is_set) {
        while (*link != timer)
            link = &(*link)->next;
        *link = timer->next;
    }
    timer->time = time;
    timer->is_set = time != NEVER;
    if (!timer->is_set)
        return;
    for (link = &timers; *link && (*link)->time <= time;)
        link = &(*link)->next;
    timer->next = *link;
    *link = timer;
}

u64 next_timer(void) { return timers ? timers->time : NEVER; }

void fire_timers(void) {
    u64 now = port_time();
    if (cpu->timer <= now)
        cpu->timer = NEVER;
    while (timers && timers->time <= now) {
        struct timer *timer = timers;
        timers = timer->next;
        timer->is_set = false;
        timer->fire(timer);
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

u64 clock_now(void) { return port_time() + FIRST_SECOND * launch.timer_frequency; }

u64 deadline_at(u64 shown) { return shown - min(shown, FIRST_SECOND * launch.timer_frequency); }

long call_expires_after(u64 address) {
    if (!address || current->retrying)
        return call_expires(NEVER);
    return call_expires(port_time() + TRY(read_ticks(address, NANOSECONDS)));
}

u64 interval_elapsed(struct interval_timer *timer) {
    if (!timer->period)
        return 1;
    u64 periods = 1 + (port_time() - timer->timer.time) / timer->period;
    timer_set(&timer->timer, timer->timer.time + periods * timer->period);
    return periods;
}

long interval_exchange(struct interval_timer *timer, u64 wanted, u64 previous, bool absolute,
                       long parts) {
    u64 now = port_time(), left = timer->timer.is_set ? max(timer->timer.time, now + 1) - now : 0;
    struct linux_time before[] = {time_of(timer->period, parts), time_of(left, parts)};
    if (wanted) {
        u64 period = TRY(read_ticks(wanted, parts));
        u64 first = TRY(read_ticks(wanted + sizeof(struct linux_time), parts));
        timer->period = period;
        timer_set(&timer->timer, !first ? NEVER : absolute ? deadline_at(first) : now + first);
    }
    return copy_out_if_asked(previous, before, sizeof before);
}

static long write_time(u64 address, u64 ticks, long parts) {
    struct linux_time time = time_of(ticks, parts);
    return copy_out_if_asked(address, &time, sizeof time);
}

static u64 process_ticks(void) { return current->process->ticks_run + ticks_on_hart(); }

SYSTEM_CALL(113, clock_gettime, u64 clock, u64 address) {
    if ((int)clock >= CLOCKS)
        return -EINVAL;
    u64 ticks = (int)clock == CLOCK_PROCESS  ? process_ticks()
                : (int)clock == CLOCK_THREAD ? current->ticks_run + ticks_on_hart()
                                             : clock_now();
    return address ? write_time(address, ticks, NANOSECONDS) : -EFAULT;
}

SYSTEM_CALL(114, clock_getres, u64 clock, u64 address) {
    return (int)clock < CLOCKS ? write_time(address, 1, NANOSECONDS) : -EINVAL;
}

SYSTEM_CALL(169, gettimeofday, u64 address) {
    return write_time(address, clock_now(), MICROSECONDS);
}

SYSTEM_CALL(101, nanosleep, u64 duration, u64 remaining) {
    if (!duration)
        return -EFAULT;
    if (TRY(call_expires_after(duration)))
        return 0;
    if (signals_due(current))
        TRY(write_time(remaining, current->deadline - min(port_time(), current->deadline),
                       NANOSECONDS));
    thread_block(0);
    return BLOCKED_UNTIL_SIGNAL;
}

SYSTEM_CALL(115, clock_nanosleep, u64 clock, u64 flags, u64 time, u64 remaining) {
    if ((u32)clock >= CLOCKS)
        return -EINVAL;
    if (!(flags & TIMER_ABSTIME))
        return sys_nanosleep(time, remaining);
    if (call_expires(deadline_at(TRY(read_ticks(time, NANOSECONDS)))))
        return 0;
    thread_block(0);
    return BLOCKED_UNTIL_SIGNAL;
}

/* All of a process's time counts as user time, and its children's is not kept. */
SYSTEM_CALL(165, getrusage, u64 who, u64 address) {
    struct linux_time usage[9] = {time_of((int)who < 0 ? 0 : process_ticks(), MICROSECONDS)};
    return copy_out(address, usage, sizeof usage);
}

SYSTEM_CALL(153, times, u64 address) {
    u64 hundredth = launch.timer_frequency / 100, times[4] = {process_ticks() / hundredth};
    return copy_out_if_asked(address, times, sizeof times) ?: (long)(port_time() / hundredth);
}

/* Reading the clocks, and sleeping on them. */
#include "runtime/runtime.h"
#include "runtime/threads/threads.h"

enum { TIMER_ABSTIME = 1 };
/* A negative id is ~(that of a process or a thread) << 3, and these. */
enum { KIND_BITS = 3, USER_TIME = 1, ALL_TIME = 2, OF_THREAD = 4 };

static struct usage *usage_behind(int id) {
    u32 owner = ~(id >> 3);
    if (!(id & OF_THREAD))
        return named_process(owner) ? &named_process(owner)->usage : NULL;
    struct thread *thread = named_thread(owner);
    return thread && thread->process == current->process ? &thread->usage : NULL;
}

long find_clock(int id, struct clock **clock) {
    *clock = NULL;
    if (id == CLOCK_PROCESS || id == CLOCK_THREAD)
        id = -8 | ALL_TIME | (id == CLOCK_THREAD ? OF_THREAD : 0);
    if (id >= 0)
        return id <= CLOCK_BOOTTIME_ALARM || id == CLOCK_TAI ? 0 : -EINVAL;
    struct usage *usage = usage_behind(id);
    if (!usage || (id & KIND_BITS) > ALL_TIME)
        return -EINVAL;
    account_time();
    *clock = (id & KIND_BITS) == USER_TIME ? &usage->user : &usage->total;
    return 0;
}

long find_timer_clock(int id, struct clock **clock) {
    if (id >= CLOCK_MONOTONIC_RAW && id <= CLOCK_MONOTONIC_COARSE)
        return -EOPNOTSUPP;
    if (id == CLOCK_REALTIME_ALARM || id == CLOCK_BOOTTIME_ALARM)
        return privileged();
    return find_clock(id, clock);
}

static long write_time(u64 address, u64 ticks, long parts) {
    struct linux_time time = time_of(ticks, parts);
    return copy_out_if_asked(address, &time, sizeof time);
}

SYSTEM_CALL(113, clock_gettime, u64 id, u64 address) {
    struct clock *clock;
    TRY(find_clock(id, &clock));
    return address ? write_time(address, clock ? clock->ticks : clock_now(), NANOSECONDS) : -EFAULT;
}

SYSTEM_CALL(114, clock_getres, u64 id, u64 address) {
    return find_clock(id, &(struct clock *){0}) ?: write_time(address, 1, NANOSECONDS);
}

SYSTEM_CALL(169, gettimeofday, u64 address, u64 zone) {
    return write_time(address, clock_now(), MICROSECONDS)
               ?: copy_out_if_asked(zone, (int[2]){0}, 2 * sizeof(int));
}

SYSTEM_CALL(115, clock_nanosleep, u64 id, u64 flags, u64 time, u64 remaining) {
    struct clock **clock = &current->timeout.clock;
    TRY((int)id == CLOCK_THREAD ? -EOPNOTSUPP : find_timer_clock(id, clock));
    if (*clock == &current->usage.total || *clock == &current->usage.user)
        return -EINVAL;
    if (!time)
        return -EFAULT;
    if (TRY(flags & TIMER_ABSTIME ? call_expires_at(time) : call_expires_after(time)))
        return 0;
    if (signals_due(current) && !(flags & TIMER_ABSTIME))
        TRY(write_time(remaining, current->deadline - min(ticks_on(*clock), current->deadline),
                       NANOSECONDS));
    thread_block(0);
    return BLOCKED_UNTIL_SIGNAL;
}

SYSTEM_CALL(101, nanosleep, u64 duration, u64 remaining) {
    return sys_clock_nanosleep(CLOCK_MONOTONIC, 0, duration, remaining);
}

/* Timers that send signals. */
#include "runtime/modules/process/family.h"

#define MOST_OVERRUNS 0x7fffffff

static struct signal_timer *timer_around(struct timer *timer) {
    return CONTAINER_OF(timer, struct signal_timer, timer.timer);
}

static void fire_itimer(struct timer *timer) {
    struct signal_timer *fired = timer_around(timer);
    interval_elapsed(&fired->timer);
    send_from_kernel(fired->process, fired->queued.info.signal);
}

SYSTEM_CALL(103, setitimer, u64 which, u64 wanted, u64 previous) {
    static const u8 signals[ITIMERS] = {SIGALRM, SIGVTALRM, SIGPROF};
    struct process *process = current->process;
    struct clock *clocks[ITIMERS] = {NULL, &process->usage.user, &process->usage.total};
    which = (u32)which;
    if (which >= ITIMERS)
        return -EINVAL;
    struct signal_timer *timer = &process->family->itimers[which];
    timer->process = process;
    timer->timer.timer.fire = fire_itimer;
    timer->queued.info.signal = signals[which];
    timer->timer.timer.clock = clocks[which];
    if (clocks[which])
        account_time();
    TRY(interval_exchange(&timer->timer, wanted, previous, false, MICROSECONDS));
    if (which == ITIMER_REAL && !timer->timer.timer.is_set)
        timer->timer.period = 0;
    return 0;
}

SYSTEM_CALL(102, getitimer, u64 which, u64 address) {
    return address ? sys_setitimer(which, 0, address) : -EFAULT;
}

/* While its signal waits to be taken, it only counts. */
static void fire(struct timer *timer) {
    struct signal_timer *fired = timer_around(timer);
    struct signal_info *info = &fired->queued.info;
    u64 periods = interval_elapsed(&fired->timer);
    bool is_queued = fired->queued.node.height;
    info->overrun = min(is_queued ? info->overrun + periods : periods - 1, MOST_OVERRUNS);
    if (info->signal && !is_queued && (!fired->thread || thread_of(fired->thread)))
        send_queued(fired->process, thread_of(fired->thread), &fired->queued);
}

/* The CPU time of whoever is calling becomes that of a process or a thread by its id. */
static int settled(int clock) {
    enum { KIND = 7, ALL_TIME = 2, OF_THREAD = 4 };
    if (clock == CLOCK_PROCESS || clock == CLOCK_THREAD)
        clock = ~KIND | ALL_TIME | (clock == CLOCK_THREAD ? OF_THREAD : 0);
    if (clock >> 3 != -1)
        return clock;
    return ~(clock & OF_THREAD ? current->id : current->process->id) << 3 | (clock & KIND);
}

SYSTEM_CALL(107, timer_create, u64 clock, u64 event_address, u64 id_address) {
    enum { BY_SIGNAL, BY_NOTHING, BY_NEW_THREAD, BY_THREAD_ID = 4 };
    struct family *family = own_family();
    u32 id = family->timers_made;
    struct {
        u64 value;
        u32 signal, how, thread;
    } event = {.value = id, .signal = SIGALRM};
    if (event_address)
        TRY(copy_in(&event, event_address, sizeof event));
    TRY(find_timer_clock(clock, &(struct clock *){0}));
    const struct thread *thread = thread_of(event.thread);
    if ((event.how == BY_THREAD_ID ? !thread || thread->process != current->process
                                   : event.how > BY_NEW_THREAD) ||
        (event.how != BY_NOTHING && event.signal - 1 >= SIGNALS))
        return -EINVAL;
    if (family->timers.count >= limit_of(RLIMIT_SIGPENDING) || !memory_left())
        return -EAGAIN;
    TRY(copy_out(id_address, &id, sizeof id));
    struct signal_timer *timer = allocate(sizeof *timer);
    *timer = (struct signal_timer){
        .timer.timer.fire = fire,
        .process = current->process,
        .clock = settled(clock),
        .thread = event.how == BY_THREAD_ID ? event.thread : 0,
        .queued = {.info = {event.how == BY_NOTHING ? 0 : event.signal, .code = SI_TIMER, .who = id,
                            .value = event.value},
                   .timer = timer}};
    tree_insert(&family->timers, &timer->by_id, family->timers_made++);
    return 0;
}

static struct signal_timer *timer_at(u32 id) {
    return MEMBER_AT(tree_at(&own_family()->timers, id), struct signal_timer, by_id);
}

static void withdraw(struct signal_timer *timer) {
    if (timer->queued.node.height)
        withdraw_signal(timer->process, thread_of(timer->thread), &timer->queued);
}

static long exchange(u32 id, u64 wanted, u64 previous, bool absolute) {
    struct signal_timer *timer = timer_at(id);
    struct clock *clock;
    if (!timer)
        return -EINVAL;
    if (find_clock(timer->clock, &clock) && wanted) /* its thread or process has gone */
        return -ESRCH;
    timer->timer.timer.clock = clock;
    TRY(interval_exchange(&timer->timer, wanted, previous, absolute, NANOSECONDS));
    if (wanted) {
        withdraw(timer);
        timer->last_overrun = 0;
        timer->timer.period *= timer->timer.timer.is_set;
    }
    return 0;
}

SYSTEM_CALL(110, timer_settime, u64 id, u64 flags, u64 wanted, u64 previous) {
    return wanted ? exchange(id, wanted, previous, flags & 1) : -EINVAL;
}

SYSTEM_CALL(108, timer_gettime, u64 id, u64 address) {
    return exchange(id, 0, address, false) ?: address ? 0 : -EFAULT;
}

SYSTEM_CALL(109, timer_getoverrun, u64 id) {
    return timer_at(id) ? (long)timer_at(id)->last_overrun : -EINVAL;
}

static void delete(struct signal_timer *timer) {
    timer_set(&timer->timer.timer, NEVER);
    withdraw(timer);
    tree_remove(&timer->process->family->timers, &timer->by_id);
    release(timer, sizeof *timer);
}

SYSTEM_CALL(111, timer_delete, u64 id) {
    if (!timer_at(id))
        return -EINVAL;
    delete(timer_at(id));
    return 0;
}

void delete_timers(struct process *process, bool itimers_too) {
    each_member(struct signal_timer, timer, &process->family->timers, by_id) delete(timer);
    for (unsigned which = 0; itimers_too && which < ITIMERS; which++)
        timer_set(&process->family->itimers[which].timer.timer, NEVER);
}

/* As under Linux, the soft limit goes up by a second each time that it is reached. */
static void reach_cpu_limit(struct timer *timer) {
    struct process *process = CONTAINER_OF(timer, struct family, cpu_limit)->process;
    struct limit *limit = &process->limits[RLIMIT_CPU];
    if (limit->soft >= limit->hard)
        return send_from_kernel(process, SIGKILL);
    send_from_kernel(process, SIGXCPU);
    limit->soft++;
    watch_cpu_limit(process);
}

void watch_cpu_limit(struct process *process) {
    struct timer *timer = &process->family->cpu_limit;
    long ticks = ticks_of((struct linux_time){process->limits[RLIMIT_CPU].soft, 0}, 1);
    timer->fire = reach_cpu_limit;
    timer->clock = &process->usage.total;
    timer_set(timer, ticks < 0 || process->family->ending ? NEVER : (u64)ticks);
}

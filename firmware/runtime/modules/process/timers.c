/* Timers that send signals. */
#include "runtime/modules/process/family.h"

enum { FROM_TIMER = -2, FROM_KERNEL = 0x80 };

static void fire(struct timer *timer) {
    struct signal_timer *fired = CONTAINER_OF(timer, struct signal_timer, timer.timer);
    interval_elapsed(&fired->timer);
    if (fired->info.signal)
        send_signal(fired->family, fired->thread ? thread_of(fired->thread) : NULL, fired->info);
}

static void set_up(struct signal_timer *timer, struct signal_info info, u32 thread) {
    *timer = (struct signal_timer){
        .timer.timer.fire = fire, .family = own_family(), .info = info, .thread = thread};
}

static void delete(struct signal_timer *timer) {
    timer_set(&timer->timer.timer, NEVER);
    timer->family = NULL;
}

void delete_timers(struct family *family, bool real_too) {
    for (unsigned index = 0; index < PROGRAM_TIMERS; index++)
        delete(&family->timers[index]);
    if (real_too)
        delete(&family->real_timer);
}

/* There are none of CPU time. */
SYSTEM_CALL(103, setitimer, u64 which, u64 wanted, u64 previous) {
    struct signal_timer *timer = &own_family()->real_timer;
    if ((u32)which)
        return -EINVAL;
    if (!timer->family)
        set_up(timer, (struct signal_info){SIGALRM, .code = FROM_KERNEL}, 0);
    return interval_exchange(&timer->timer, wanted, previous, false, MICROSECONDS);
}

SYSTEM_CALL(102, getitimer, u64 which, u64 address) { return sys_setitimer(which, 0, address); }

SYSTEM_CALL(107, timer_create, u64 clock, u64 event_address, u64 id_address) {
    enum { CLOCK_PROCESS = 2, CLOCK_THREAD = 3, BY_NOTHING = 1, BY_THREAD = 4 };
    struct signal_timer *timers = own_family()->timers;
    u32 id = 0;
    while (id < PROGRAM_TIMERS && timers[id].family)
        id++;
    struct {
        u64 value;
        u32 signal, how, thread;
    } event = {.value = id, .signal = SIGALRM};
    if (event_address)
        TRY(copy_in(&event, event_address, sizeof event));
    if ((int)clock < 0 || clock == CLOCK_PROCESS || clock == CLOCK_THREAD ||
        (event.how != BY_NOTHING && event.signal - 1 >= SIGNALS))
        return -EINVAL;
    TRY(id < PROGRAM_TIMERS ? copy_out(id_address, &id, sizeof id) : -EAGAIN);
    struct signal_info info = {event.how == BY_NOTHING ? 0 : event.signal, 0, FROM_TIMER, id,
                               event.value};
    set_up(&timers[id], info, event.how == BY_THREAD ? event.thread : 0);
    return 0;
}

static struct signal_timer *timer_at(u32 id) {
    return id < PROGRAM_TIMERS && own_family()->timers[id].family ? &own_family()->timers[id]
                                                                  : NULL;
}

SYSTEM_CALL(110, timer_settime, u64 id, u64 flags, u64 wanted, u64 previous) {
    return timer_at(id)
               ? interval_exchange(&timer_at(id)->timer, wanted, previous, flags & 1, NANOSECONDS)
               : -EINVAL;
}

SYSTEM_CALL(108, timer_gettime, u64 id, u64 address) {
    return sys_timer_settime(id, 0, 0, address);
}

SYSTEM_CALL(111, timer_delete, u64 id) {
    if (!timer_at(id))
        return -EINVAL;
    delete(timer_at(id));
    return 0;
}

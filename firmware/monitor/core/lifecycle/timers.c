#include "monitor/core/lifecycle/timers.h"

#include "common/settings.h"
#include "monitor/core/design.h"
#include "monitor/core/lifecycle/threads.h"
#include "monitor/core/support/harts.h"
#include "monitor/core/support/log.h"

COUNTER(preemptions, "scheduler.preemptions");

static u64 tick, slice_ticks;

void timers_init(void) {
    tick = timer_span(settings.scheduler.tick);
    slice_ticks = settings.scheduler.slice;
}

static void arm_for_thread(u64 now) {
    struct hart *hart = this_hart();
    struct thread *thread = hart->thread;
    if (now >= thread->timer) {
        thread->timer = NEVER;
        __atomic_store_n(&thread->interrupted, true, __ATOMIC_RELAXED);
    }
    timer_arm(min(min(hart->next_tick, hart->pause_at), thread->timer));
}

void timer_set_for_thread(u64 time) {
    this_hart()->thread->timer = time;
    arm_for_thread(timer_now());
}

void timer_set_for_host(u64 time) {
    bool due = time != NEVER && timer_now() >= time;
    this_hart()->host_timer = time;
    context_show_timer(due);
    timer_arm(due ? NEVER : time);
}

void timers_enter(void) {
    struct hart *hart = this_hart();
    u64 now = timer_now();
    hart->thread->run_time -= now;
    hart->ticks = 0;
    hart->next_tick = now + tick;
    hart->pause_at = context_ignores_timer() ? NEVER : hart->host_timer;
    context_show_timer(false);
    arm_for_thread(now);
}

void timers_leave(struct thread *thread) {
    thread->run_time += timer_now();
    timer_set_for_host(this_hart()->host_timer);
}

u64 run_time_of(const struct thread *thread) {
    return thread->run_time + (thread->state == THREAD_RUNNING ? timer_now() : 0);
}

void monitor_tick(void) {
    REACH_METADATA(true);
    struct hart *hart = this_hart();
    if (!hart->thread)
        return timer_set_for_host(hart->host_timer);
    u64 now = timer_now();
    if (now >= hart->next_tick) {
        hart->next_tick = now + tick;
        hart->ticks++;
    }
    if (hart->ticks < slice_ticks && now < hart->pause_at) {
        arm_for_thread(now);
        return deliver_pending();
    }
    monitor_lock();
    preemptions.value++;
    hart->thread->in_runtime = context_is_supervisor() || in_upper_half(hart->frame.pc);
    thread_stop(STOP_PAUSED);
    monitor_unlock();
}

/* Round-robin scheduling, and waiting. */
#include "runtime/threads.h"

#include "runtime/runtime.h"

#define TURNS_A_SECOND 250

static struct thread_list {
    struct thread *first, **end;
} ready = {.end = &ready.first}, blocked = {.end = &blocked.first};

static void append(struct thread_list *list, struct thread *thread) {
    thread->next = NULL;
    *list->end = thread;
    list->end = &thread->next;
}

static void take_out(struct thread_list *list, struct thread *thread) {
    struct thread **link = &list->first;
    while (*link != thread)
        link = &(*link)->next;
    *link = thread->next;
    if (!thread->next)
        list->end = link;
}

void thread_ready(struct thread *thread) {
    if (thread->state == THREAD_BLOCKED)
        take_out(&blocked, thread);
    timer_set(&thread->timeout, NEVER);
    thread->state = THREAD_READY;
    append(&ready, thread);
}

/* A sleeper does not wait for a busy thread's turn to end. */
static void time_out(struct timer *timer) {
    thread_ready(CONTAINER_OF(timer, struct thread, timeout));
    cpu->turn_end = 0;
}

struct thread *thread_new(struct process *process, struct space *space, u32 id) {
    struct thread *thread = allocate(sizeof *thread);
    thread->id = id;
    thread->process = process;
    thread->space = space;
    thread->timeout.fire = time_out;
    return thread;
}

u64 ticks_on_hart(void) { return port_time() - cpu->since; }

static void put_aside(void) {
    struct thread *thread = current;
    current = cpu->thread = NULL;
    if (thread->state == THREAD_GONE)
        return release(thread, sizeof *thread);
    u64 ticks = ticks_on_hart();
    thread->ticks_run += ticks;
    thread->process->ticks_run += ticks;
    thread->frame = cpu->frame;
    fp_save(thread->fp);
    if (thread->state == THREAD_RUNNING)
        thread_ready(thread);
}

static void take_up(struct thread *thread) {
    take_out(&ready, thread);
    current = cpu->thread = thread;
    thread->state = THREAD_RUNNING;
    cpu->frame = thread->frame;
    fp_load(thread->fp);
    if (thread->space)
        enter_space(thread->space->id);
    cpu->since = port_time();
    cpu->turn_end = cpu->since + launch.timer_frequency / TURNS_A_SECOND;
}

void schedule(void) {
    if (current && current->state == THREAD_RUNNING &&
        (!ready.first || port_time() < cpu->turn_end))
        return;
    if (current)
        put_aside();
    while (!ready.first)
        wait_for_work();
    take_up(ready.first);
}

void plan_next_interrupt(void) {
    u64 time = next_timer();
    if (ready.first) {
        call_for_hart();
        time = min(time, cpu->turn_end);
    }
    /* One that is too early does no harm, and saves a call. */
    if (time < cpu->timer) {
        cpu->timer = time;
        monitor_call(CALL_SET_TIMER, time);
    }
}

void thread_yield(void) {
    if (ready.first)
        thread_ready(current);
    else
        yield_to_host();
}

bool call_expires(u64 deadline) {
    if (!current->retrying)
        current->deadline = deadline;
    return current->deadline != NEVER && port_time() >= current->deadline;
}

long thread_block(u64 awaited) {
    current->awaited = awaited;
    return BLOCKED;
}

void thread_sleep(void) {
    current->state = THREAD_BLOCKED;
    current->retrying = true;
    append(&blocked, current);
    timer_set(&current->timeout, current->deadline);
}

struct thread *next_waiting(const struct thread *previous, u64 awaited) {
    struct thread *thread = previous ? previous->next : blocked.first;
    while (thread && thread->awaited != awaited)
        thread = thread->next;
    return thread;
}

void wake(u64 awaited) {
    for (struct thread *thread; (thread = next_waiting(NULL, awaited));)
        thread_ready(thread);
}

static void begin_mask_for_call(u64 mask) {
    if (!current->masks_for_call)
        current->blocked_before = current->blocked_signals;
    current->blocked_signals = mask & ~(1UL << (SIGKILL - 1));
    current->masks_for_call = true;
}

long mask_for_call(u64 address) {
    u64 mask;
    if (address) {
        TRY(copy_in(&mask, address, sizeof mask));
        begin_mask_for_call(mask);
    }
    return 0;
}

void mask_all_for_call(void) { begin_mask_for_call(~0UL); }

void end_mask_for_call(void) {
    if (current->masks_for_call)
        current->blocked_signals = current->blocked_before;
    current->masks_for_call = false;
}

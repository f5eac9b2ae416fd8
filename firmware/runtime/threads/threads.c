/* Scheduling, and waiting. */
#include "runtime/threads/threads.h"

#include "runtime/runtime.h"
#include "teesim/marks.h"

struct tree threads, blocked_threads;
static struct tree ready;
static u64 latest_pass; /* one that wakes starts from here, and so saves nothing up by sleeping */

static struct thread *queued_at(const struct node *node) {
    return MEMBER_AT(node, struct thread, queued);
}

static u64 affinity_below(const struct node *node) {
    return node ? queued_at(node)->subtree_affinity : 0;
}

static void summarise(struct node *node) {
    queued_at(node)->subtree_affinity =
        queued_at(node)->affinity | affinity_below(node->child[0]) | affinity_below(node->child[1]);
}

static bool suits_hart(u64 affinity) { return affinity >> cpu->number & 1; }

static struct thread *next_to_run(void) {
    const struct node *node = ready.root;
    while (suits_hart(affinity_below(node))) {
        if (suits_hart(affinity_below(node->child[0])))
            node = node->child[0];
        else if (suits_hart(queued_at(node)->affinity))
            return queued_at(node);
        else
            node = node->child[1];
    }
    return NULL;
}

void thread_ready(struct thread *thread) {
    tree_remove(thread->state == THREAD_READY ? &ready : &blocked_threads, &thread->queued);
    timer_set(&thread->timeout, NEVER);
    thread->state = THREAD_READY;
    thread->pass = max(thread->pass, latest_pass);
    ready.summarise = summarise;
    tree_insert(&ready, &thread->queued, thread->pass);
}

void thread_set_affinity(struct thread *thread, u64 harts) {
    thread->affinity = harts;
    if (thread->state == THREAD_READY)
        thread_ready(thread);
    else
        interrupt_hart_of(thread);
}

/* A sleeper does not wait for a busy thread's turn to end. */
static void time_out(struct timer *timer) {
    thread_ready(CONTAINER_OF(timer, struct thread, timeout));
    cpu->turn_end = 0;
}

void thread_set_id(struct thread *thread, u32 id) {
    tree_remove(&threads, &thread->by_id);
    tree_remove(&thread->process->threads, &thread->in_process);
    if (!id)
        return;
    tree_insert(&threads, &thread->by_id, thread->id = id);
    tree_insert(&thread->process->threads, &thread->in_process, id);
}

struct thread *thread_new(struct process *process, struct space *space, u32 id) {
    struct thread *thread = allocate(sizeof *thread);
    thread->process = process;
    thread->space = space;
    thread->timeout.fire = time_out;
    thread->stride = USUAL_STRIDE;
    thread->affinity = all_harts();
    thread_set_id(thread, id);
    return thread;
}

static u64 turn(void) { return launch.timer_frequency / TURNS_A_SECOND; }

/* The count changes between switches only while a switch is due. */
static void note_load(void) {
    if (cpu->accounted.time >= system_load.next_sample)
        sample_load();
    system_load.runnable = threads.count - blocked_threads.count;
}

static void put_aside(void) {
    struct thread *thread = current;
    if (thread->state != THREAD_GONE)
        account_own_time();
    current = cpu->thread = NULL;
    if (thread->state == THREAD_GONE)
        return release(thread, sizeof *thread);
    thread->pass += min(cpu->accounted.time - cpu->turn_start + 1, turn()) * thread->stride;
    thread->frame = cpu->frame;
    fp_save(thread->fp);
    if (thread->state == THREAD_BLOCKED) {
        thread->usage.waits++;
        thread->process->usage.waits++;
    } else if (thread->state == THREAD_RUNNING) {
        thread->usage.preemptions++;
        thread->process->usage.preemptions++;
        thread_ready(thread);
    }
}

static void take_up(struct thread *thread) {
    tree_remove(&ready, &thread->queued);
    latest_pass = max(latest_pass, thread->pass);
    current = cpu->thread = thread;
    thread->state = THREAD_RUNNING;
    thread->rseq_is_due = thread->rseq.address;
    cpu->frame = thread->frame;
    fp_load(thread->fp);
    if (thread->space)
        space_enter(thread->space);
    begin_accounting();
    cpu->turn_start = cpu->accounted.time;
    cpu->turn_end = cpu->turn_start + turn();
    note_load();
}

/* Out of line, since most calls keep their thread and need save no registers. */
[[gnu::noinline]] static void switch_threads(void) {
    if (current && current->state != THREAD_GONE)
        fire_cpu_timers(); /* or one that runs in short bursts might never be looked at */
    if (current)
        put_aside();
    struct thread *next;
    while (!(next = next_to_run())) {
        if (ready.root)
            call_for_hart(affinity_below(ready.root));
        note_load();
        wait_for_work(ready.root);
    }
    take_up(next);
}

void schedule(void) {
    if (!current || current->state != THREAD_RUNNING || !suits_hart(current->affinity) ||
        (suits_hart(affinity_below(ready.root)) && port_time() >= cpu->turn_end))
        switch_threads();
}

void plan_next_interrupt(void) {
    static bool had_alarm;
    u64 time = NEVER, wanted = affinity_below(ready.root);
    if (had_alarm != (timers_set > 0))
        mark_alarm(enclave.id, had_alarm = !had_alarm);
    if (timers_set)
        time = min(machine_time(next_timer()), next_accounting());
    if (wanted)
        call_for_hart(wanted);
    if (suits_hart(wanted))
        time = min(time, cpu->turn_end);
    /* One that is too early does no harm, and saves a call. */
    if (time < cpu->timer) {
        cpu->timer = time;
        monitor_call(CALL_SET_TIMER, time);
    }
}

void thread_yield(void) {
    const struct thread *next = next_to_run();
    if (!next)
        return yield_to_host();
    current->pass = max(current->pass, next->pass);
    cpu->turn_end = 0;
}

bool call_expires(u64 deadline) {
    if (!current->retrying)
        current->deadline = deadline;
    return current->deadline != NEVER && ticks_on(current->timeout.clock) >= current->deadline;
}

long thread_block(u64 awaited) {
    current->awaited = awaited;
    return BLOCKED;
}

void thread_redirect(struct thread *thread, u64 awaited) {
    tree_remove(&blocked_threads, &thread->queued);
    tree_insert(&blocked_threads, &thread->queued, awaited);
}

void thread_sleep(u64 awaited, u64 deadline) {
    current->state = THREAD_BLOCKED;
    tree_insert(&blocked_threads, &current->queued, awaited);
    timer_set(&current->timeout, deadline);
}

void wake(u64 awaited) { each_waiter(thread, awaited) thread_ready(thread); }

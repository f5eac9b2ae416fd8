#include "host/builtin/kernel/tasks.h"

#include "host/builtin/kernel/sleepers.h"

/* Tasks that have slept go before those that have had their turn, or have yet to start. */
static struct queue {
    struct task *first, *last;
} turns, woken;
static u64 ready, tick;
/* They do so only for a tick on end, so that two which keep waking each other starve nobody. */
static u64 precedence_ends = NEVER;

void tasks_init(u64 its_tick) { tick = its_tick; }

static void enqueue(struct queue *queue, struct task *task) {
    task->state = TASK_READY;
    task->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = task;
    queue->last = task;
    ready++;
}

static struct task *dequeue(struct queue *queue) {
    struct task *task = queue->first;
    if (task) {
        queue->first = task->next;
        task->state = TASK_RUNNING;
        ready--;
    }
    return task;
}

void task_add(struct task *task) { enqueue(&turns, task); }

static void end_sleep(struct task *task) {
    if (task->deadline != NEVER)
        sleepers_remove(task);
    enqueue(&woken, task);
}

void task_wake(struct task *task) {
    __atomic_store_n(&task->interrupted, true, __ATOMIC_RELEASE);
    if (task->state == TASK_ASLEEP)
        end_sleep(task);
}

void task_stopped(struct task *task, u64 stop) {
    if (stop == STOP_EXITED) {
        task->state = TASK_ENDED;
    } else if (stop == STOP_PAUSED) {
        enqueue(&turns, task);
    } else if (task->interrupted) {
        enqueue(&woken, task);
    } else {
        task->state = TASK_ASLEEP;
        task->deadline = stop >> STOP_BITS == NEVER >> STOP_BITS ? NEVER : stop >> STOP_BITS;
        if (task->deadline != NEVER)
            sleepers_add(task);
    }
}

void tasks_wake_due(u64 now) {
    while (sleepers_first() && sleepers_first()->deadline <= now)
        end_sleep(sleepers_first());
}

struct task *tasks_take(u64 now) {
    if (!turns.first) {
        precedence_ends = NEVER;
        return dequeue(&woken);
    }
    bool woken_first = woken.first && now < precedence_ends;
    precedence_ends = woken_first ? min(precedence_ends, now + tick) : NEVER;
    return dequeue(woken_first ? &woken : &turns);
}

u64 tasks_ready(void) { return ready; }

u64 tasks_next_due(void) {
    if (woken.first)
        return 0;
    return sleepers_first() ? sleepers_first()->deadline : NEVER;
}

/* A task is a thread of an enclave, or a process of the host. All here needs the host's lock. */
#pragma once

#include "common/abi.h"

enum task_state { TASK_READY, TASK_RUNNING, TASK_ASLEEP, TASK_ENDED };

struct task {
    struct task *next;       /* in its queue */
    struct process *process; /* NULL for a thread */
    u64 deadline;
    u32 place; /* among the sleepers */
    enum task_state state;
    u16 enclave, thread;
    bool started;
    bool interrupted; /* so it must not go to sleep; whoever runs it clears this */
};

void tasks_init(u64 tick);
void task_add(struct task *task);
void task_wake(struct task *task);
void task_stopped(struct task *task, u64 stop); /* with an enum stop, as the monitor gives it */

void tasks_wake_due(u64 now);
struct task *tasks_take(u64 now); /* NULL if none is ready */
u64 tasks_ready(void);

/* When a sleeper next needs a hart, which may be in the past, or NEVER. */
u64 tasks_next_due(void);

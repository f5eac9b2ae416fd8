/* Processes, threads and the harts that run them.
 *
 * One lock guards the whole runtime. A thread has no stack here: a call that has to wait gives what
 * thread_block() gave, and is made again from its start when the thread wakes. */
#pragma once

#include "common/fp.h"
#include "runtime/address_space.h"
#include "runtime/clock.h"
#include "runtime/limits.h"

#define HART_STACK_SIZE 0x4000
#define FIRST_PROCESS 2

struct process {
    u32 id, group, mask_of_modes;
    struct descriptor *descriptors;
    u64 descriptor_slots;
    struct object *folder;  /* the working one, or NULL for the root */
    struct object *program; /* NULL for the first, which the vfs module finds */
    u64 ticks_run;
    struct limit limits[RESOURCES];
    u64 pending_signals;
    struct family *family; /* the process module's part */
};

enum thread_state { THREAD_READY, THREAD_RUNNING, THREAD_BLOCKED, THREAD_GONE };

struct thread {
    struct frame frame; /* these two only while it has no hart */
    u64 fp[33];
    u32 id;
    enum thread_state state;
    struct thread *next; /* among the ready or the blocked */
    struct process *process;
    struct space *space;
    u64 ticks_run;

    /* The call that it is making. */
    bool in_call, retrying;
    u64 awaited, progress, deadline;
    struct timer timeout;

    /* For the process module. */
    bool killed;
    u64 pending_signals, blocked_signals;
    u64 blocked_before; /* what to go back to after this call, if `masks_for_call` */
    bool masks_for_call;
    u64 id_to_clear;
    struct signal_stack {
        u64 base, flags, size;
    } signal_stack;
    struct thread *sibling;
};

struct cpu {
    struct frame frame; /* of `thread` */
    struct thread *thread;
    u64 number, space;
    u64 since, turn_end, timer;
    bool idle;
    struct cpu *next;
};

extern struct process first_process; /* the enclave ends with it */

/* Of the hart that holds the lock. */
extern struct cpu *cpu;
extern struct thread *current;

/* harts.c */
void harts_init(void);
void runtime_lock(struct cpu *self);
void runtime_unlock(void);
void enter_space(u64 space);
void fence_space(void); /* on the other harts that are in it */
void fence_code_everywhere(void);
void call_for_hart(void);
void interrupt_hart_of(const struct thread *thread);
void wait_for_work(void);
void yield_to_host(void);
void wait_for_message(void); /* may end early; the current thread keeps its place */

/* threads.c */
struct thread *thread_new(struct process *process, struct space *space, u32 id);
void thread_ready(struct thread *thread); /* a new or a blocked one */
/* Gives the hart a thread that can run, which may be the one that it has. */
void schedule(void);
/* Before going back to the program. */
void plan_next_interrupt(void);
void thread_yield(void);
u64 ticks_on_hart(void); /* since the current thread got it */

/* A signal handler with SA_RESTART makes a call that gave the first start again. */
enum { BLOCKED = -512, BLOCKED_UNTIL_SIGNAL = -513 };

/* Sets the call's deadline, unless this is a retry. Gives whether it has passed. */
bool call_expires(u64 deadline);
/* Until wake(awaited), the deadline or a signal. Gives BLOCKED. */
long thread_block(u64 awaited);
void thread_sleep(void); /* carries that out */
void wake(u64 awaited);
/* The first after `previous`, which may be NULL, in the order in which they blocked. */
struct thread *next_waiting(const struct thread *previous, u64 awaited);

static inline u64 signals_due(const struct thread *thread) {
    return (thread->pending_signals | thread->process->pending_signals) & ~thread->blocked_signals;
}

/* Blocks the program's set of signals, if the address is not 0, for this call alone. */
long mask_for_call(u64 address);
void mask_all_for_call(void);
void end_mask_for_call(void);

/* Threads and the harts that run them.
 *
 * One lock guards the whole runtime. A thread has no stack here: a call that has to wait gives what
 * thread_block() gave, and is made again from its start when the thread wakes. */
#pragma once

#include "common/fp.h"
#include "runtime/memory/address_space.h"
#include "runtime/threads/process.h"

#define HART_STACK_SIZE 0x4000
#define TURNS_A_SECOND 250
#define USUAL_STRIDE 1024

enum thread_state { THREAD_NEW, THREAD_READY, THREAD_RUNNING, THREAD_BLOCKED, THREAD_GONE };

/* What CLONE_FS shares. */
struct path_context {
    u32 users, umask;
    struct object *folder; /* the working one, or NULL for the root */
};

struct thread {
    struct frame frame; /* these two only while it has no hart */
    u64 fp[33];
    u32 id;
    enum thread_state state;
    struct process *process;
    struct space *space;
    struct descriptor_table *descriptors; /* these two are NULL once it has been killed */
    struct path_context *context;
    struct node by_id, in_process;
    struct node queued; /* among the ready by `pass`, or the blocked by what they await */
    struct usage usage;

    /* Stride scheduling: each tick on a hart adds `stride` to `pass`, and the least runs next. */
    u64 pass, stride;
    u64 affinity, subtree_affinity; /* a bit for each of the enclave's harts */
    struct restartable {
        u64 address;
        u32 size, signature;
    } rseq;
    bool rseq_is_due;

    /* The call that it is making. */
    bool in_call, retrying;
    u64 awaited, progress, deadline;
    struct timer timeout;
    struct file *held; /* see file_wait() */

    /* For the process module. */
    bool killed;
    bool alerted; /* it is to take its process's signals, and not only its own */
    u64 pending_signals, blocked_signals;
    struct tree signals;
    u64 blocked_before; /* what to go back to after this call, if `masks_for_call` */
    bool masks_for_call;
    u64 id_to_clear, robust_list;
    struct signal_stack {
        u64 base;
        u32 flags;
        u64 size;
    } signal_stack;
    struct filter *filter; /* from seccomp() */
    bool is_strict;
    char name[16];
    u8 nice, policy;
    bool resets_policy;
    u16 io_priority, memory_policy;
    u64 timer_slack;

    /* For the extras module. */
    struct tracee *tracee;
    u32 tracer_id;
    bool is_trapped; /* stopped for its tracer */
    u8 request_keyring;
    struct key *keyrings[3];
    struct landlock_domain {
        struct landlock_domain *outer;
    } *domain;
};

/* Landlock keeps a thread from reaching into one that is less restricted. */
static inline bool may_inspect(const struct thread *thread, const struct thread *other) {
    const struct landlock_domain *domain = other->domain;
    while (domain && domain != thread->domain)
        domain = domain->outer;
    return domain == thread->domain;
}

struct cpu {
    struct frame frame; /* of `thread` */
    struct thread *thread;
    u64 number, space;
    u64 turn_start, turn_end, timer; /* all times here are the machine's */
    struct accounting {
        u64 time, cycle, run_time; /* up to which it is accounted */
        u64 trap_cycle, runtime_cycles, system_fraction;
    } accounted;
    bool idle;
    struct cpu *next;
};

extern struct tree threads; /* by id */

/* Of the hart that holds the lock. */
extern struct cpu *cpu;
extern struct thread *current;

/* They form a ring. */
#define each_other_cpu for (struct cpu *other = cpu->next; other != cpu; other = other->next)

static inline struct thread *thread_of(u32 id) {
    return MEMBER_AT(tree_at(&threads, id), struct thread, by_id);
}
/* Both give NULL once the process has ended. */
static inline struct thread *first_thread(const struct process *process) {
    return MEMBER_AT(tree_first(&process->threads), struct thread, in_process);
}
static inline struct space *space_of(const struct process *process) {
    return process->threads.root ? first_thread(process)->space : NULL;
}
#define each_thread_of(process, thread)                                                            \
    each_member(struct thread, thread, &(process)->threads, in_process)

/* For a call's argument, where 0 is the caller. */
static inline struct thread *named_thread(u32 id) { return id ? thread_of(id) : current; }
static inline struct process *named_process(u32 id) {
    return id ? process_of(id) : current->process;
}

/* harts.c */
void harts_init(void);
u64 all_harts(void); /* a bit for each that the enclave may have */
void runtime_lock(struct cpu *self);
void runtime_unlock(void);
void enter_space(u64 space);
bool is_entered(u64 space);
void fence_space(u64 space); /* on the other harts that are in it */
void fence_code_everywhere(void);
void call_for_hart(u64 wanted);
void interrupt_hart_of(const struct thread *thread);
void interrupt_busy_harts(void);
void wait_for_work(bool some_are_ready);
void yield_to_host(void);
void wait_for_message(void); /* may end early; the current thread keeps its place */

/* threads.c */
struct thread *thread_new(struct process *process, struct space *space, u32 id);
void thread_set_id(struct thread *thread, u32 id); /* 0 takes it out of both trees */
void thread_ready(struct thread *thread);          /* a new or a blocked one */
void thread_set_affinity(struct thread *thread, u64 harts);
/* Gives the hart a thread that can run, which may be the one that it has. */
void schedule(void);
/* Before going back to the program. */
void plan_next_interrupt(void);
void thread_yield(void);

void end_call(void); /* the current thread's, in manager.c */

/* After a signal's handler, a call that gave the first starts again if the handler has SA_RESTART,
 * one that gave the second never, and one that gave the third always. */
enum { BLOCKED = -512, BLOCKED_UNTIL_SIGNAL = -513, BLOCKED_THROUGH_SIGNALS = -514 };

/* Sets the call's deadline, unless this is a retry. Gives whether it has passed. */
bool call_expires(u64 deadline);
/* Until wake(awaited), the deadline or a signal. Gives BLOCKED. */
long thread_block(u64 awaited);
void thread_sleep(u64 awaited, u64 deadline); /* carries that out */
void wake(u64 awaited);
void thread_redirect(struct thread *thread, u64 awaited); /* a blocked one */

extern struct tree blocked_threads;
/* In the order in which they blocked. The body may wake or redirect `thread`. */
#define each_waiter(thread, awaited)                                                               \
    each_member_at(struct thread, thread, &blocked_threads, queued, awaited)

/* load.c: Linux's averages over 1, 5 and 15 minutes of how many threads can run. */
#define LOAD_BITS 11 /* of fraction */
extern struct load {
    u64 runnable, next_sample, averages[3];
} system_load;
void sample_load(void); /* brings the averages up to date */

/* masks.c */
#define UNBLOCKABLE (1UL << (SIGKILL - 1) | 1UL << (SIGSTOP - 1))

static inline u64 signals_due(const struct thread *thread) {
    return (thread->pending_signals | (thread->alerted ? thread->process->pending_signals : 0)) &
           ~thread->blocked_signals;
}

void block_signals(u64 mask); /* those, and no others */
/* Blocks the program's set of signals, if the address is not 0, for this call alone. */
long mask_for_call(u64 address);
void mask_all_for_call(void);
void end_mask_for_call(void);

/* services/rseq.c: after the current thread lost its hart, and before a handler runs. */
void restart_sequence(void);

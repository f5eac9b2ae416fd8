/* Processes beyond the first, threads beyond one, and signals. */
#pragma once

#include "runtime/descriptors.h"

#define PROGRAM_TIMERS 8

enum { SIG_DFL, SIG_IGN };
enum { SA_NOCLDWAIT = 2, SA_ONSTACK = 0x8000000, SA_RESTART = 0x10000000, SA_NODEFER = 0x40000000 };
#define SA_RESETHAND 0x80000000

struct action {
    u64 handler, flags, mask;
};

/* The start of a siginfo. */
struct signal_info {
    int signal, error, code;
    u64 who;   /* a process, a timer, or a faulting address */
    u64 value; /* or a child's status */
};

struct signal_timer {
    struct interval_timer timer;
    struct family *family; /* NULL if it is not in use */
    struct signal_info info;
    u32 thread; /* 0 for any */
};

struct family {
    struct process *process;
    struct family *parent, *next; /* of all */
    struct thread *threads;
    u32 session;
    int status; /* as wait() gives it, once it is ending */
    bool ending, ended;
    bool holds_parent; /* after vfork() */
    struct action actions[SIGNALS];
    struct signal_info infos[SIGNALS];
    struct signal_timer real_timer, timers[PROGRAM_TIMERS];
};

static inline u64 bit_of(u64 signal) { return 1UL << (signal - 1); }
static inline struct family *own_family(void) { return current->process->family; }

/* processes.c */
extern struct family *families;
struct family *family_of(u32 process); /* or NULL */
struct thread *thread_of(u32 id);
void release_parent(struct family *family);
/* Has each of its threads end when it next runs, apart from `spared`. */
void kill_threads(struct family *family, const struct thread *spared);
void end_process(struct family *family, int status);
void end_current_thread(void);

/* signals.c; the thread may be NULL. */
void send_signal(struct family *family, struct thread *thread, struct signal_info info);
void rouse(struct thread *thread);
/* Takes one of the current thread's that is in the set, or gives NULL. */
const struct signal_info *take_signal(u64 set);
void forget_handlers(struct family *family);
bool is_ignored(const struct family *family, u64 signal);

/* delivery.c */
void deliver_signal(long interrupted);
bool takes_fault(enum signal signal, u64 address);

/* timers.c */
void delete_timers(struct family *family, bool real_too);

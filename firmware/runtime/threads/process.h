/* A process, and what it and each of its threads have used. */
#pragma once

#include "runtime/threads/clock.h"
#include "runtime/threads/limits.h"

/* As if a script had started the first process, in the script's own group and session. */
enum { INIT_PROCESS = 1, STARTING_PROCESS, FIRST_PROCESS };

struct usage {
    struct clock total, user;
    u64 faults, waits, preemptions;
    u64 most_resident; /* in spaces that it has left */
};

struct process {
    u32 id, group, session;
    struct object *program; /* NULL for the first, which the vfs module finds */
    struct process *parent; /* NULL for the first, and for an orphan */
    struct node by_id;
    struct tree threads; /* by id; empty once it has ended */
    union {
        struct {
            bool stopped;
            bool is_traced; /* any of its threads is, or was */
        };
        u16 may_be_held; /* by either */
    };
    u64 started;
    struct usage usage, children_usage;
    struct limit limits[RESOURCES];
    u64 pending_signals;
    struct family *family; /* the process module's part */
};

extern struct process first_process; /* the enclave ends with it */
extern struct tree processes;        /* by id */

static inline struct process *process_of(u32 id) {
    return MEMBER_AT(tree_at(&processes, id), struct process, by_id);
}

static inline u32 parent_id(const struct process *process) {
    return process->parent             ? process->parent->id
           : process == &first_process ? STARTING_PROCESS
                                       : INIT_PROCESS;
}

/* usage.c */
void begin_accounting(void); /* as the current thread gets its hart, or has it back */
/* Brings the clocks of CPU time up to date: the current thread's, or those of all that are running.
 */
void account_own_time(void);
void account_time(void);
/* When the current thread's CPU time next needs a look, for a timer's sake, or NEVER. */
u64 next_accounting(void);
void fire_cpu_timers(void); /* that look */
/* Around work that is done once, such as checking a module. They nest. */
void begin_setup(void);
void end_setup(void);
void usage_add(struct usage *sum, const struct usage *part);
struct usage usage_of(const struct process *process);
long write_usage(u64 address, const struct usage *usage); /* as a struct rusage, if asked */

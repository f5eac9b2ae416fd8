/* A process is a Linux program on the user-mode runtime: an enclave's client, or with place=host
 * the workload. The host does for it what the monitor does for a user-mode enclave with one thread.
 */
#pragma once

#include "common/paging/user_port.h"
#include "host/builtin/kernel/tasks.h"
#include "host/host.h"
#include "teesim/virtio.h"

/* The host's RAM is at its own addresses in each of a process's spaces, for the supervisor only. */
#define HOST_WINDOW MONITOR_BASE
#define HOST_WINDOW_END POOL_BASE

struct process {
    struct frame frame;
    u64 host_stack; /* for switch.S */
    u64 fp[33];

    struct task task; /* its `enclave` is the process's peer, or 0 */
    u8 number;        /* from 1 */
    struct host_program program;
    struct page_tables tables;
    u64 space, last_hart;
    struct upcall upcall;
    u64 timer;
    u64 run_time; /* in ticks; while it runs, less the time at which it got the hart */
    bool waiting;
    bool yields; /* once the call that is being served returns */
    struct inbox *inbox;
    u64 ring_size, added; /* of the inbox, if the host fills it */
    u64 announced;        /* the inbox's `added`, when it was last interrupted for that */
    u64 exit_code;
};

/* These need the host's lock. */
void process_add(struct host_program program, u64 enclave);
void processes_collect(void); /* interrupts each that has been sent something */
const struct process *
processes_orphan(void); /* one that has ended, or whose enclave has; not both */

/* Runs it until `until` at the latest, and gives an enum stop. Calls `collect` whenever the host
 * is interrupted. */
u64 process_run(struct process *process, u64 hart, u64 until, void (*collect)(void));

/* For a design under which the host, and not the monitor, fills a client's inbox. */

/* Serves CALL_CHANNEL_LISTEN or CALL_CHANNEL_STOP. */
void process_listen(struct process *process, enum call call, u64 address, u64 ring_size);
/* Fails as CALL_CHANNEL_SEND would, or says where in its inbox that many bytes go. */
long process_find_room(const struct process *process, u64 size, struct virtio_descriptor to[2]);
void process_deliver(struct process *process, u64 size);
long process_receive(struct process *process, const void *bytes, u64 size); /* both, and the copy */

/* What follows is between process.c and process_calls.c. */

#define KEEP_RUNNING (~0UL)

/* For "%s %lu". */
#define NAME_OF(process)                                                                           \
    (process)->task.enclave ? "the client of enclave" : "process",                                 \
        (u64)((process)->task.enclave ?: (process)->number)

/* The simulator measures a workload as that enclave, and takes no notice of the marks of 0. */
static inline u64 process_marked_as(const struct process *process) {
    return process->task.enclave ? 0 : process->number;
}

/* A client's output goes with its enclave's. */
static inline u64 process_logged_as(const struct process *process) {
    return process->task.enclave ?: process->number;
}

u64 process_call(struct process *process); /* gives an enum stop, or KEEP_RUNNING */
u64 process_exit(struct process *process, u64 code);
bool process_take_interrupt(struct process *process);
void process_map_host(struct process *process, u64 space);
void process_enter_space(const struct process *process);

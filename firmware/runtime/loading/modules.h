/* EModules: the parts of the runtime that are loaded when a program first needs them.
 *
 * A module is linked against the manager, and calls it directly. Anything else reaches a module
 * through `hooks`, which it fills in as it starts. */
#pragma once

#include "runtime/loading/launch.h"

struct file;
struct object;
struct process;

extern struct hooks {
    /* futex */
    void (*wake_futex)(u64 address);
    void (*abandon_futexes)(void); /* those that the current thread holds, as it ends */
    void (*undo_semaphores)(const struct process *process);
    /* uart */
    long (*read_stream)(struct file *file, u64 buffer, u64 size);
    long (*write_stream)(struct file *file, u64 buffer, u64 size);
    /* vfs */
    long (*open_program)(const char *path, struct object **file); /* which the caller drops */
    void (*give_back_files)(void);
    void (*mapping_written)(struct object *object);
    void (*end_session)(u32 session); /* as its leader ends */
    /* network */
    void (*receive)(void);
    void (*hang_up)(void);
    /* process */
    void (*end_thread)(u64 code, bool whole_process);
    void (*raise)(enum signal signal);
    /* For its use of the terminal. Gives 0 if the call may go on, or else what it has to give. */
    long (*stop_background_job)(enum signal signal);
    /* Or else it ends the enclave. */
    bool (*takes_fault)(enum signal signal, u64 address, bool page_fault);
    void (*deliver_signal)(long interrupted); /* with what the call gave, or 0 */
    void (*hand_out_signals)(u64 set);        /* to threads that may take them */
    void (*signal_owner)(int owner, int signal, long band, int descriptor); /* a group is negated */
    void (*signal_queue)(u32 process, int signal, u64 value); /* that it has a message */
    bool (*allows_call)(void); /* or else it has ended the current one */
    void (*watch_cpu_limit)(struct process *process);
    /* A design whose input and output do not go through the monitor. Neither crosses a page. */
    long (*read_input)(u64 buffer, u64 offset, u64 size);
    void (*write_output)(unsigned kind, u64 buffer, u64 size);
} hooks;

/* Loads the module unless it is loaded. Ends the enclave if it is forbidden or altered. */
void need(enum module module);

/* Each module defines it. */
void module_start(void);

/* Relocates the manager, and takes in its calls. */
void modules_init(void);
/* The call's function, or NULL. */
system_call *find_call(u64 number);

/* After an interrupt or a wait: timers and messages. */
void attend_to_events(void);

/* ptrace(). A tracee stops by sleeping in the runtime, where its tracer finds its registers. */
#pragma once

#include "runtime/modules/extras/extras.h"
#include "runtime/modules/process/family.h"

/* The option that asks for an event is 1 << the event. */
enum trace_event {
    EVENT_NONE,
    EVENT_FORK,
    EVENT_VFORK,
    EVENT_CLONE,
    EVENT_EXEC,
    EVENT_VFORK_DONE,
    EVENT_EXIT,
    EVENT_SECCOMP,
    EVENT_STOP = 128
};
enum { MARKS_CALL_STOPS = 1, KILLS_AT_EXIT = 1 << 20, TRACE_OPTIONS = 0xff | KILLS_AT_EXIT };

/* The first four are as PTRACE_GET_SYSCALL_INFO numbers them. */
enum stop_kind { AT_EVENT, AT_ENTRY, AT_EXIT, AT_FILTER, AT_SIGNAL, AT_JOB_STOP };

struct tracee {
    struct link link;
    struct thread *thread;  /* NULL once it has ended */
    struct process *tracer; /* NULL once it is detached; it frees this when it next runs */
    u32 id, group;          /* that it ended with */
    u32 options;
    bool is_seized, stops_at_calls;

    /* Its latest stop. */
    enum stop_kind kind;
    int status; /* for wait() */
    bool is_untold, is_listening, is_resumed;
    int signal; /* that it is resumed with */
    struct signal_info info;
    u64 message;
    struct usage usage;

    /* The call that it is in. */
    bool has_entered, has_passed_filter, abandons_call;
    long interrupted; /* what the call gave, until the signals have been dealt with */
    u64 first_argument;

    /* Stops that are due. */
    enum trace_event event;
    u32 vforked;
    bool has_job_stop, has_told_exit;
};

struct tracee *attach(struct thread *thread, struct process *tracer, bool seizes, u32 options);
void resume(struct tracee *tracee, int signal);
void detach(struct tracee *tracee, int signal);
void request_stop(struct tracee *tracee); /* of one that was seized */

/* The tracee's side of ptrace(): where it stops, and what its tracer hears of that. */
#include "runtime/modules/extras/tracing.h"

enum { CLD_TRAPPED = 4, EXIT_CALL = 93, EXIT_GROUP_CALL };

static struct list tracees;

#define each_tracee(tracee) each_linked(struct tracee, tracee, &tracees, link)

struct tracee *attach(struct thread *thread, struct process *tracer, bool seizes, u32 options) {
    if (!thread->tracee) {
        thread->tracee = allocate(sizeof *thread->tracee);
        list_append(&tracees, &thread->tracee->link);
    }
    struct tracee *tracee = thread->tracee;
    tracee->thread = thread;
    tracee->tracer = tracer;
    tracee->is_seized = seizes;
    tracee->options = options;
    thread->tracer_id = tracer->id;
    thread->process->is_traced = true;
    return tracee;
}

static void forget(struct tracee *tracee) {
    if (tracee->thread) {
        tracee->thread->tracee = NULL;
        tracee->thread->tracer_id = tracee->thread->is_trapped = 0;
    }
    list_remove(&tracees, &tracee->link);
    release(tracee, sizeof *tracee);
}

void resume(struct tracee *tracee, int signal) {
    tracee->is_resumed = true;
    tracee->signal = signal;
    tracee->thread->is_trapped = tracee->is_untold = tracee->is_listening = false;
    wake((u64)tracee);
}

void detach(struct tracee *tracee, int signal) {
    if (tracee->thread->is_trapped)
        resume(tracee, signal);
    tracee->tracer = NULL;
    tracee->thread->tracer_id = tracee->options = tracee->vforked = 0;
    tracee->event = EVENT_NONE;
    tracee->stops_at_calls = tracee->has_job_stop = false;
}

void request_stop(struct tracee *tracee) {
    tracee->has_job_stop = true;
    if (tracee->is_listening)
        resume(tracee, 0);
    interrupt_thread(tracee->thread);
}

static struct signal_info event_of(const struct tracee *tracee) {
    int status = tracee->status, signal = status & 0x7f;
    return (struct signal_info){SIGCHLD,
                                .code = tracee->thread ? CLD_TRAPPED
                                        : signal       ? CLD_KILLED
                                                       : CLD_EXITED,
                                .who = tracee->thread ? tracee->thread->id : tracee->id,
                                .value = !tracee->thread && signal ? signal : status >> 8};
}

static void tell_tracer(struct tracee *tracee, int status) {
    const struct action *action = action_for(tracee->tracer, SIGCHLD);
    tracee->status = status;
    tracee->is_untold = true;
    if (action->handler != SIG_IGN && !(tracee->thread && action->flags & SA_NOCLDSTOP))
        send_signal(tracee->tracer, NULL, event_of(tracee));
    wake((u64)&tracee->tracer->family->events);
}

/* `code` is a signal, with any event above it. */
static bool stop(enum stop_kind kind, int code) {
    struct tracee *tracee = current->tracee;
    tracee->kind = kind;
    if (kind != AT_SIGNAL)
        tracee->info = (struct signal_info){code & 0x7f, .code = code, .who = current->id};
    current->is_trapped = true;
    tell_tracer(tracee, code << 8 | 0x7f);
    return true;
}

static bool stop_for(enum trace_event event) {
    return stop(event == EVENT_SECCOMP ? AT_FILTER : AT_EVENT, SIGTRAP | event << 8);
}

static bool stop_at_call(struct tracee *tracee, enum stop_kind kind) {
    tracee->has_entered = kind == AT_ENTRY;
    tracee->has_passed_filter = false;
    if (!tracee->stops_at_calls)
        return true;
    tracee->message = kind;
    if (kind == AT_EXIT && tracee->interrupted) { /* Linux shows its codes for starting again */
        enum { ERESTARTSYS = 512, ERESTARTNOINTR, ERESTARTNOHAND };
        tracee->first_argument = cpu->frame.a[0];
        cpu->frame.a[0] = tracee->interrupted == BLOCKED                ? -ERESTARTSYS
                          : tracee->interrupted == BLOCKED_UNTIL_SIGNAL ? -ERESTARTNOHAND
                                                                        : -ERESTARTNOINTR;
    }
    return stop(kind, SIGTRAP | (tracee->options & MARKS_CALL_STOPS ? 0x80 : 0));
}

static void leave_call(struct tracee *tracee) {
    end_call();
    end_mask_for_call();
    tracee->abandons_call = false;
    tracee->interrupted = 0;
}

/* Carries out what the tracer did to it during the stop. */
static bool go_on(struct tracee *tracee) {
    struct signal_info info = tracee->info;
    tracee->is_resumed = false;
    if (tracee->kind == AT_EXIT && tracee->interrupted)
        cpu->frame.a[0] = tracee->first_argument;
    if (tracee->abandons_call ||
        ((tracee->kind == AT_ENTRY || tracee->kind == AT_FILTER) && (int)cpu->frame.a[7] == -1))
        leave_call(tracee);
    if (!tracee->signal || tracee->kind == AT_EVENT || tracee->kind == AT_FILTER ||
        tracee->kind == AT_JOB_STOP)
        return true;
    if (tracee->kind != AT_SIGNAL || tracee->signal != info.signal)
        info = (struct signal_info){tracee->signal, .code = SI_USER, .who = current->tracer_id};
    if (tracee->kind != AT_SIGNAL || current->blocked_signals & bit_of(info.signal))
        send_signal(current->process, current, info);
    else
        act_on_signal(&info, tracee->interrupted);
    return true;
}

static bool stop_at_end(struct tracee *tracee, int status) {
    bool is_due = tracee->options & 1 << EVENT_EXIT && !tracee->has_told_exit;
    tracee->has_told_exit = true;
    tracee->message = status;
    return is_due && stop_for(EVENT_EXIT);
}

static bool stop_for_job(struct tracee *tracee) {
    int signal = current->process->stopped ? own_family()->stop_signal : SIGTRAP;
    tracee->has_job_stop = false;
    return stop(AT_JOB_STOP, signal | (tracee->is_seized ? EVENT_STOP << 8 : 0));
}

/* The stops come in this order. Between them the call that it is in may go on. */
static bool find_stop(struct tracee *tracee) {
    if (tracee->event) {
        stop_for(tracee->event);
        tracee->event = EVENT_NONE;
        return true;
    }
    if (tracee->vforked && !current->in_call) {
        tracee->message = tracee->vforked;
        tracee->vforked = 0;
        return stop_for(EVENT_VFORK_DONE);
    }
    if (tracee->has_job_stop && current->in_call && current->retrying && !tracee->interrupted)
        tracee->interrupted = BLOCKED;
    if (tracee->has_entered && (!current->in_call || tracee->interrupted))
        return stop_at_call(tracee, AT_EXIT);
    if (current->in_call && !tracee->interrupted) {
        if (!tracee->has_entered)
            return stop_at_call(tracee, AT_ENTRY);
        if (cpu->frame.a[7] != EXIT_CALL && cpu->frame.a[7] != EXIT_GROUP_CALL)
            return false;
        return stop_at_end(tracee, (u8)cpu->frame.a[0] << 8);
    }
    if (tracee->has_job_stop)
        return stop_for_job(tracee);
    if (signals_due(current) && take_signal(~current->blocked_signals, &tracee->info))
        return stop(AT_SIGNAL, tracee->info.signal);
    bool was_interrupted = tracee->interrupted;
    tracee->interrupted = current->alerted = false;
    return was_interrupted;
}

static bool step_tracee(void) {
    struct tracee *tracee = current->tracee;
    int status = own_family()->ending ? own_family()->status : 0;
    if (current->killed && (status == SIGKILL || !tracee->has_told_exit)) {
        current->is_trapped = tracee->is_resumed = false;
        return status != SIGKILL && stop_at_end(tracee, status);
    }
    if (current->is_trapped) {
        thread_sleep((u64)tracee, NEVER);
        return true;
    }
    if (current->killed)
        return false;
    if (tracee->is_resumed)
        return go_on(tracee);
    if (tracee->tracer)
        return find_stop(tracee);
    forget(tracee);
    return true;
}

static void call_interrupted(long how) { current->tracee->interrupted = how; }

static void job_changed(struct process *process, int signal) {
    each_thread_of(process, thread) {
        if (thread->tracer_id && (signal != SIGCONT || thread->tracee->is_seized))
            request_stop(thread->tracee);
        else if (thread->tracer_id)
            thread->tracee->has_job_stop = false;
    }
}

/* It has to pass the tracer, and can be neither blocked nor ignored. */
static void force_on_tracee(const struct signal_info *info) {
    struct action *action = action_for(current->process, info->signal);
    if (action->handler == SIG_IGN || current->blocked_signals & bit_of(info->signal))
        action->handler = SIG_DFL;
    current->blocked_signals &= ~bit_of(info->signal);
    send_signal(current->process, current, *info);
}

static bool raise_event(enum trace_event event, u64 message) {
    struct tracee *tracee = current->tracee;
    if (!tracee || !(tracee->options & 1 << event))
        return false;
    tracee->event = event;
    tracee->message = message;
    return true;
}

static long filter_traces(u16 data) {
    if (current->tracee->has_passed_filter)
        return false;
    current->tracee->has_passed_filter = raise_event(EVENT_SECCOMP, data);
    return current->tracee->has_passed_filter ?: -ENOSYS;
}

void trace_clone(struct thread *child, u64 flags, u64 exit_signal) {
    struct tracee *own = current->tracee;
    if (!current->tracer_id)
        return;
    bool is_told = !(flags & CLONE_UNTRACED) && raise_event(flags & CLONE_VFORK      ? EVENT_VFORK
                                                            : exit_signal == SIGCHLD ? EVENT_FORK
                                                                                     : EVENT_CLONE,
                                                            child->id);
    if (flags & CLONE_VFORK && own->options & 1 << EVENT_VFORK_DONE)
        own->vforked = child->id;
    if (flags & CLONE_VFORK && is_told)
        current->deadline = 0; /* so that it wakes to stop, before it waits for the child */
    if (!is_told && !(flags & CLONE_PTRACE))
        return;
    attach(child, own->tracer, own->is_seized, own->options)->has_job_stop = own->is_seized;
    if (!own->is_seized)
        send_signal(child->process, child, (struct signal_info){SIGSTOP, .code = SI_USER});
}

/* If it has taken the first thread's id, that one goes without a word. */
void trace_exec(u32 former_id) {
    const struct thread *replaced = thread_of(former_id);
    if (replaced && replaced != current && replaced->tracee)
        forget(replaced->tracee);
    each_tracee(tracee) {
        if (!tracee->thread && tracee->id == current->id)
            forget(tracee);
    }
    if (current->tracer_id && !raise_event(EVENT_EXEC, former_id) && !current->tracee->is_seized)
        send_from_program(current->process, current, SIGTRAP, SI_USER);
}

/* The first thread's end is told with its process's. */
void trace_thread_end(void) {
    struct tracee *tracee = current->tracee;
    if (!current->tracer_id)
        return tracee ? forget(tracee) : (void)0;
    *tracee = (struct tracee){tracee->link,
                              NULL,
                              tracee->tracer,
                              current->id,
                              current->process->group,
                              .usage = usage_of(current->process)};
    current->tracee = NULL;
    if (current->id != current->process->id)
        tell_tracer(tracee, own_family()->ending ? own_family()->status
                            : current->killed    ? 0
                                                 : (u8)cpu->frame.a[0] << 8);
}

/* Its parent hears of its end once its tracer has. */
static void reap_tracee(struct tracee *tracee) {
    struct process *process = process_of(tracee->id);
    bool has_waited = process && has_ended(process) && !process->family->in_events.height;
    forget(tracee);
    if (has_waited)
        tell_parent(process, process->family->state, process->family->status);
}

static bool process_ending(struct process *process) {
    struct tracee *own = NULL;
    each_tracee(tracee) {
        if (!tracee->thread && tracee->id == process->id)
            own = tracee;
        else if (tracee->tracer == process && !tracee->thread)
            reap_tracee(tracee);
        else if (tracee->tracer == process && tracee->options & KILLS_AT_EXIT)
            detach(tracee, 0), end_process(tracee->thread->process, SIGKILL);
        else if (tracee->tracer == process) /* a signal that it has heard of goes with it */
            detach(tracee,
                   tracee->kind == AT_SIGNAL && tracee->is_untold ? tracee->info.signal : 0);
    }
    bool defers = own && own->tracer != process->parent;
    if (defers)
        tell_tracer(own, process->family->status);
    else if (own)
        forget(own);
    return defers;
}

static long wait_for_tracee(const struct selection *selection, struct signal_info *info,
                            int *status, struct usage *usage) {
    long result = -ECHILD;
    each_tracee(tracee) {
        const struct thread *thread = tracee->thread;
        u32 id = thread ? thread->id : tracee->id,
            group = thread ? thread->process->group : tracee->group;
        if (tracee->tracer != current->process ||
            (selection->kind != P_ALL && selection->id != (selection->kind == P_PID ? id : group)))
            continue;
        result = 0;
        if (!tracee->is_untold || !(thread || selection->options & WEXITED))
            continue;
        *info = event_of(tracee);
        *status = tracee->status;
        *usage = thread ? usage_of(thread->process) : tracee->usage;
        tracee->is_untold = selection->options & WNOWAIT;
        if (!thread && !tracee->is_untold)
            reap_tracee(tracee);
        return id;
    }
    return result;
}

void start_tracing(void) {
    extra_hooks.process_ending = process_ending;
    extra_hooks.step_tracee = step_tracee;
    extra_hooks.call_interrupted = call_interrupted;
    extra_hooks.job_changed = job_changed;
    extra_hooks.force_on_tracee = force_on_tracee;
    extra_hooks.filter_traces = filter_traces;
    extra_hooks.wait_for_tracee = wait_for_tracee;
}

/* Job control: process groups, sessions, and stopping. */
#include "runtime/modules/process/family.h"

struct tree groups;

void set_group(struct process *process, u32 group) {
    tree_remove(&groups, &process->family->in_group);
    tree_insert(&groups, &process->family->in_group, process->group = group);
}

bool is_orphaned(u32 group) {
    each_in_group(family, group) {
        const struct process *member = family->process, *parent = member->parent;
        if (has_ended(member))
            continue;
        if (parent ? parent->group != group && parent->session == member->session
                   : member == &first_process && member->session == STARTING_PROCESS)
            return false;
    }
    return group != STARTING_PROCESS;
}

void hang_up_if_orphaned(u32 group) {
    bool any_stopped = false;
    each_in_group(family, group) any_stopped |= family->process->stopped;
    if (!any_stopped || !is_orphaned(group))
        return;
    each_in_group(family, group) {
        send_from_kernel(family->process, SIGHUP);
        send_from_kernel(family->process, SIGCONT);
    }
}

/* A thread that is waiting stops when it wakes. */
void stop_process(int signal) {
    current->process->stopped = true;
    each_thread_of(current->process, thread) interrupt_hart_of(thread);
    own_family()->stop_signal = signal;
    if (current->process->is_traced)
        extra_hooks.job_changed(current->process, signal);
    if (current->tracer_id != parent_id(current->process)) /* or it hears as the tracer */
        tell_parent(current->process, CLD_STOPPED, signal << 8 | 0x7f);
}

void continue_process(struct process *process) {
    if (process->is_traced)
        extra_hooks.job_changed(process, SIGCONT);
    if (!process->stopped)
        return;
    process->stopped = false;
    wake((u64)&process->stopped);
    tell_parent(process, CLD_CONTINUED, 0xffff);
}

long stop_background_job(enum signal signal) {
    struct process *process = current->process;
    if (current->blocked_signals & bit_of(signal) || is_ignored(process, signal))
        return signal == SIGTTIN ? -EIO : 0;
    if (is_orphaned(process->group))
        return -EIO;
    each_in_group(family, process->group) send_from_kernel(family->process, signal);
    current->alerted = true;
    return thread_block((u64)&process->stopped);
}

SYSTEM_CALL(155, getpgid, u64 id) {
    return named_process(id) ? (long)named_process(id)->group : -ESRCH;
}
SYSTEM_CALL(156, getsid, u64 id) {
    return named_process(id) ? (long)named_process(id)->session : -ESRCH;
}

/* 0 if there is no such group. */
static u32 session_of(u32 group) {
    const struct family *member = MEMBER_AT(tree_at(&groups, group), struct family, in_group);
    return member ? member->process->session : group == STARTING_PROCESS ? group : 0;
}

SYSTEM_CALL(154, setpgid, u64 id, u64 wanted) {
    struct process *process = named_process(id), *own = current->process;
    if ((int)wanted < 0)
        return -EINVAL;
    if (!process || (process != own && process->parent != own))
        return -ESRCH;
    if (process->session != own->session)
        return -EPERM;
    if (process != own && process->family->has_run_exec)
        return -EACCES;
    u32 group = (u32)wanted ?: process->id;
    if (process->session == process->id ||
        (group != process->id && session_of(group) != own->session))
        return -EPERM;
    set_group(process, group);
    return 0;
}

SYSTEM_CALL(157, setsid, void) {
    struct process *process = current->process;
    if (session_of(process->id))
        return -EPERM;
    set_group(process, process->id);
    return process->session = process->id;
}

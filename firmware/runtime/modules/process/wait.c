/* What a parent hears of its children. */
#include "runtime/modules/process/family.h"

static struct signal_info event_of(const struct process *child) {
    const struct family *family = child->family;
    const struct usage *usage = &child->usage;
    return (struct signal_info){SIGCHLD,
                                .code = family->state,
                                .who = child->id,
                                .value = family->state == CLD_CONTINUED ? SIGCONT
                                         : family->state == CLD_KILLED  ? family->status
                                                                        : family->status >> 8,
                                .user_time = hundredths(usage->user.ticks),
                                .system_time = hundredths(usage->total.ticks - usage->user.ticks)};
}

void tell_parent(struct process *process, enum child_event event, int status) {
    struct family *family = process->family;
    struct process *parent = process->parent;
    bool ended = has_ended(process);
    family->state = event;
    family->status = status;
    if (!parent) {
        if (ended)
            reap(process);
        return;
    }
    tree_remove(&parent->family->events, &family->in_events);
    tree_insert(&parent->family->events, &family->in_events, process->id);
    const struct action *action = action_for(parent, SIGCHLD);
    struct signal_info info = event_of(process);
    info.signal = ended ? family->exit_signal : action->flags & SA_NOCLDSTOP ? 0 : SIGCHLD;
    bool unwanted = info.signal == SIGCHLD && action->handler == SIG_IGN;
    if (info.signal && info.signal <= SIGNALS && !unwanted)
        send_signal(parent, NULL, info);
    wake((u64)&parent->family->events);
    if (ended && info.signal == SIGCHLD && (unwanted || action->flags & SA_NOCLDWAIT))
        reap(process);
}

static bool is_meant(const struct family *child, struct selection selection) {
    return child->process->parent == current->process &&
           (selection.kind != P_PGID || child->process->group == selection.id) &&
           (selection.options & WALL ||
            (child->exit_signal != SIGCHLD) == !!(selection.options & WCLONE)) &&
           (!(selection.options & WNOTHREAD) || child->creator == current->id ||
            !thread_of(child->creator)) &&
           (selection.options & WEXITED || !has_ended(child->process));
}

static bool has_event(const struct family *child, struct selection selection) {
    u32 option = child->state == CLD_STOPPED     ? WSTOPPED
                 : child->state == CLD_CONTINUED ? WCONTINUED
                                                 : WEXITED;
    return child->in_events.height && selection.options & option && is_meant(child, selection);
}

/* Gives whether any child is meant. */
static bool find_event(struct selection selection, struct process **found) {
    if (selection.kind == P_PID) {
        struct process *child = process_of(selection.id);
        *found = child && has_event(child->family, selection) ? child : NULL;
        return child && is_meant(child->family, selection);
    }
    each_member(struct family, child, &own_family()->events, in_events) {
        if (has_event(child, selection))
            return (*found = child->process);
    }
    each_member(struct family, child, &own_family()->children, in_parent) {
        if (is_meant(child, selection))
            return true;
    }
    return false;
}

/* Gives the child's id, 0 if there is no event, or what the call has to give. */
static long wait_for(struct selection selection, struct signal_info *info, int *status,
                     u64 usage_address) {
    struct process *child = NULL;
    struct usage usage;
    long traced = extra_hooks.wait_for_tracee
                      ? extra_hooks.wait_for_tracee(&selection, info, status, &usage)
                      : -ECHILD;
    if (traced > 0)
        return write_usage(usage_address, &usage) ?: traced;
    if (!find_event(selection, &child) && traced)
        return -ECHILD;
    if (!child)
        return selection.options & WNOHANG ? 0 : thread_block((u64)&own_family()->events);
    *info = event_of(child);
    *status = child->family->status;
    usage = usage_of(child);
    usage_add(&usage, &child->children_usage);
    if (!(selection.options & WNOWAIT) && has_ended(child)) {
        usage_add(&current->process->children_usage, &usage);
        reap(child);
    } else if (!(selection.options & WNOWAIT)) {
        tree_remove(&own_family()->events, &child->family->in_events);
    }
    return write_usage(usage_address, &usage) ?: info->who;
}

#define COMMON_OPTIONS (WNOHANG | WSTOPPED | WCONTINUED | WNOTHREAD | WALL | WCLONE)

SYSTEM_CALL(260, wait4, u64 target, u64 address, u64 options, u64 usage) {
    int which = target, status;
    if ((u32)options & ~COMMON_OPTIONS)
        return -EINVAL;
    struct selection selection = {which > 0     ? P_PID
                        : which == -1 ? P_ALL
                                      : P_PGID,
                        which > 0 ? (u32)which : -(u32)which ?: current->process->group,
                        options | WEXITED};
    long id = TRY(wait_for(selection, &(struct signal_info){0}, &status, usage));
    return id ? copy_out_if_asked(address, &status, sizeof status) ?: id : 0;
}

SYSTEM_CALL(95, waitid, u64 kind, u64 id, u64 address, u64 options, u64 usage) {
    struct selection selection = {(u32)kind, id, options};
    if (selection.options & ~(COMMON_OPTIONS | WEXITED | WNOWAIT) ||
        !(options & (WEXITED | WSTOPPED | WCONTINUED)) || selection.kind > P_PIDFD ||
        (selection.kind != P_ALL && (int)id < (selection.kind == P_PID)))
        return -EINVAL;
    bool waits = true;
    if (selection.kind == P_PIDFD)
        selection = (struct selection){P_PID, TRY(pidfd_target(id, &waits)), options};
    selection.id = selection.id ?: current->process->group;
    struct signal_info info = {0};
    long result = wait_for(selection, &info, &(int){0}, usage);
    TRY(result == BLOCKED && !waits ? -EAGAIN : result);
    return copy_out_if_asked(address, &info, offsetof(struct signal_info, value) + sizeof(int));
}

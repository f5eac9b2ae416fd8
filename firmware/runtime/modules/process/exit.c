/* The end of threads and processes. */
#include "runtime/modules/process/family.h"
#include "runtime/runtime.h"

struct tree awaiting_parent_death;

void set_parent(struct process *process, struct process *parent) {
    struct family *family = process->family;
    if (process->parent) {
        tree_remove(&process->parent->family->children, &family->in_parent);
        tree_remove(&process->parent->family->events, &family->in_events);
    }
    process->parent = parent;
    if (parent)
        tree_insert(&parent->family->children, &family->in_parent, process->id);
}

void reap(struct process *process) {
    set_parent(process, NULL);
    tree_remove(&groups, &process->family->in_group);
    tree_remove(&processes, &process->by_id);
    release(process->family, sizeof *process->family);
    release(process, sizeof *process);
}

static void stop_clocks(struct usage *usage) {
    cancel_timers(&usage->total);
    cancel_timers(&usage->user);
}

void release_files(struct thread *thread) {
    struct path_context *context = thread->context;
    if (!context)
        return;
    descriptors_close(thread, false);
    thread->context = NULL;
    if (--context->users == 0) {
        object_drop(context->folder);
        release(context, sizeof *context);
    }
}

/* Leaves only what its parent can ask about. */
static void release_resources(struct process *process) {
    object_drop(process->program);
    process->program = NULL;
    delete_timers(process, true);
    stop_clocks(&process->usage);
    discard_signals(process, NULL, ~0UL);
    drop_actions(process->family);
    if (hooks.undo_semaphores)
        hooks.undo_semaphores(process);
    tree_remove(&awaiting_parent_death, &process->family->by_creator);
    release_parent(process->family);
}

/* Whether the one keeps the other's group from being orphaned. */
static bool anchors(const struct process *parent, const struct process *child) {
    return parent && parent->group != child->group && parent->session == child->session;
}

/* Unless an ancestor has asked for orphans, nobody here waits for them. */
static void give_up_children(struct process *process) {
    struct process *reaper = process->parent;
    while (reaper && !reaper->family->reaps_orphans)
        reaper = reaper->parent;
    each_member(struct family, family, &process->family->children, in_parent) {
        struct process *child = family->process;
        set_parent(child, reaper);
        family->exit_signal = SIGCHLD;
        family->creator = reaper ? reaper->id : 0;
        if (has_ended(child))
            tell_parent(child, family->state, family->status);
        else if (anchors(process, child))
            hang_up_if_orphaned(child->group);
    }
}

/* Once its last thread has gone. */
static void finish(struct process *process) {
    int status = process->family->status, signal = status & 0x7f;
    if (process == &first_process && signal)
        program_kill(signal, "signal %lu ended it at pc 0x%lx", (u64)signal, cpu->frame.pc);
    if (process == &first_process)
        program_exit(status >> 8);
    release_resources(process);
    give_up_children(process);
    if (process->session == process->id && hooks.end_session)
        hooks.end_session(process->id);
    if (anchors(process->parent, process))
        hang_up_if_orphaned(process->group);
    tell_pidfds(process);
    process->family->state = signal ? CLD_KILLED : CLD_EXITED;
    if (!extra_hooks.process_ending || !extra_hooks.process_ending(process))
        tell_parent(process, process->family->state, status);
}

static bool holds_robust_futexes(void) {
    struct robust_list list;
    return current->robust_list && !copy_in(&list, current->robust_list, sizeof list) &&
           (list.first != current->robust_list || list.pending);
}

void leave_space(void) {
    if (!hooks.abandon_futexes && holds_robust_futexes())
        need(MODULE_FUTEX);
    if (hooks.abandon_futexes)
        hooks.abandon_futexes();
    if (current->id_to_clear && current->space->users > 1 &&
        !copy_out(current->id_to_clear, &(u32){0}, 4) && hooks.wake_futex)
        hooks.wake_futex(current->id_to_clear);
    current->robust_list = current->id_to_clear = current->rseq.address = 0;
    current->process->usage.most_resident = usage_of(current->process).most_resident;
}

static void tell_own_children(void) {
    each_member_at(struct family, child, &awaiting_parent_death, by_creator, current->id) {
        tree_remove(&awaiting_parent_death, &child->by_creator);
        send_from_program(child->process, NULL, child->parent_death_signal, SI_USER);
    }
}

void end_current_thread(void) {
    struct process *process = current->process;
    file_let_go(current);
    if (process != &first_process || process->threads.count > 1) /* or all is about to go */
        release_files(current);
    set_filter(current, NULL);
    leave_space();
    tell_own_children();
    account_own_time();
    stop_clocks(&current->usage);
    if (extra_hooks.thread_ending)
        extra_hooks.thread_ending();
    discard_signals(process, current, ~0UL);
    current->killed = true;
    hand_out_signals(current->alerted ? ~current->blocked_signals : 0);
    thread_set_id(current, 0);
    current->state = THREAD_GONE;
    if (has_ended(process))
        finish(process);
    space_drop(current->space);
}

void kill_threads(struct process *process, const struct thread *spared) {
    each_thread_of(process, thread) {
        if (thread != spared) {
            thread->killed = true;
            interrupt_thread(thread);
        }
    }
}

void end_process(struct process *process, int status) {
    struct family *family = process->family;
    if (family->ending)
        return;
    family->status = status;
    family->ending = true;
    process->stopped = false;
    if (process->parent)
        tree_remove(&process->parent->family->events, &family->in_events);
    kill_threads(process, NULL);
}

/* A process whose threads end one by one has the code of the last. */
void end_thread(u64 code, bool whole_process) {
    if (whole_process && current->process == &first_process)
        program_exit(code);
    if (whole_process || current->process->threads.count == 1)
        end_process(current->process, code << 8);
    end_current_thread();
}

/* Making threads and processes. */
#include "runtime/modules/process/family.h"

#define CLONE_CLEAR_SIGHAND (1UL << 32)
#define CLONE_INTO_CGROUP (1UL << 33)
/* Of memory, so that making one too many is an error and no crash. */
#define THREAD_HEADROOM 0x10000

/* As clone3() takes it. */
struct request {
    u64 flags, descriptor, child_id, parent_id, signal, stack, stack_size, tls;
    u64 chosen_ids, chosen_id_count, cgroup;
};

static u32 last_id = FIRST_PROCESS;

static struct actions *copy_actions(const struct actions *original) {
    struct actions *copy = memcpy(allocate_uncleared(sizeof *copy), original, sizeof *copy);
    copy->users = 0;
    return copy;
}

void family_new(struct process *process, struct actions *actions) {
    struct family *family = process->family = allocate(sizeof *family);
    family->process = process;
    family->actions = actions;
    actions->users++;
    set_group(process, process->group);
}

void drop_actions(struct family *family) {
    if (--family->actions->users == 0)
        release(family->actions, sizeof *family->actions);
}

void own_actions(struct family *family) {
    struct actions *own = copy_actions(family->actions);
    for (struct action *action = own->of; action < own->of + SIGNALS; action++)
        *action = (struct action){.handler = action->handler == SIG_IGN};
    drop_actions(family);
    own->users = 1;
    family->actions = own;
}

static struct process *copy_process(u32 id, const struct request *request) {
    struct process *original = current->process, *child = allocate(sizeof *child);
    *child = (struct process){.id = id,
                              .group = original->group,
                              .session = original->session,
                              .program = object_hold(original->program),
                              .started = ticks_now()};
    tree_insert(&processes, &child->by_id, id);
    memcpy(child->limits, original->limits, sizeof child->limits);

    const struct family *own = original->family;
    family_new(child, request->flags & CLONE_SIGHAND ? own->actions : copy_actions(own->actions));
    struct family *family = child->family;
    bool is_sibling = request->flags & CLONE_PARENT;
    set_parent(child, is_sibling ? original->parent : original);
    family->creator = is_sibling ? own->creator : current->id;
    family->exit_signal = is_sibling ? own->exit_signal : (int)request->signal;
    family->holds_parent = request->flags & CLONE_VFORK;
    family->personality = own->personality;
    family->flags = own->flags;
    if (request->flags & CLONE_CLEAR_SIGHAND)
        own_actions(family);
    watch_cpu_limit(child);
    return child;
}

static struct path_context *copy_context(void) {
    struct path_context *copy = allocate_uncleared(sizeof *copy);
    *copy =
        (struct path_context){0, current->context->umask, object_hold(current->context->folder)};
    return copy;
}

static void copy_thread(struct thread *thread, const struct request *request) {
    u64 flags = request->flags;
    (flags & CLONE_FILES ? descriptors_share : descriptors_copy)(thread);
    thread->context = flags & CLONE_FS ? current->context : copy_context();
    thread->context->users++;
    thread->blocked_signals = current->blocked_signals;
    if ((flags & (CLONE_VM | CLONE_VFORK)) != CLONE_VM)
        thread->signal_stack = current->signal_stack;
    if (!(flags & CLONE_VM))
        thread->rseq = current->rseq;
    memcpy(thread->name, current->name, sizeof thread->name);
    inherit_scheduling(thread);
    set_filter(thread, current->filter);
    fp_save(thread->fp);
    thread->frame = cpu->frame;
    thread->frame.a[0] = 0;
    if (request->stack)
        thread->frame.sp = request->stack + request->stack_size;
    if (flags & CLONE_SETTLS)
        thread->frame.tp = request->tls;
    if (flags & CLONE_CHILD_CLEARTID)
        thread->id_to_clear = request->child_id;
    if (flags & CLONE_CHILD_SETTID)
        space_write(thread->space, request->child_id, &thread->id, sizeof thread->id);
    if (flags & CLONE_PARENT_SETTID)
        copy_out(request->parent_id, &thread->id, sizeof thread->id);
}

/* After vfork(), the parent goes on once the child has a program of its own, or has ended. */
static long wait_for_release(u32 id) {
    const struct process *child = process_of(id);
    if (!child || !child->family->holds_parent)
        return id;
    current->progress = id;
    mask_all_for_call();
    return thread_block((u64)&child->family->holds_parent);
}

void release_parent(struct family *family) {
    family->holds_parent = false;
    wake((u64)&family->holds_parent);
}

static bool has_without(u64 flags, u64 one, u64 other) { return flags & one && !(flags & other); }

static long check(const struct request *request) {
    u64 flags = request->flags;
    if (has_without(flags, CLONE_THREAD, CLONE_SIGHAND) ||
        has_without(flags, CLONE_SIGHAND, CLONE_VM) ||
        (flags & CLONE_PIDFD && flags & (CLONE_THREAD | CLONE_DETACHED)) ||
        (flags & CLONE_SIGHAND && flags & CLONE_CLEAR_SIGHAND))
        return -EINVAL;
    if (flags & (CLONE_NAMESPACES | CLONE_INTO_CGROUP) || request->chosen_id_count)
        return privileged();
    if (flags & CLONE_THREAD && flags & CLONE_VFORK)
        return refuse(EINVAL);
    if (flags & CLONE_PIDFD)
        TRY(space_touch(request->descriptor, sizeof(int), PROT_WRITE) ? descriptor_free(0)
                                                                      : -EFAULT);
    if (threads.count >= limit_of(RLIMIT_NPROC))
        return -EAGAIN;
    return memory_left() < THREAD_HEADROOM ? -ENOMEM : 0;
}

static long clone(const struct request *request) {
    current->deadline = NEVER;
    if (current->progress)
        return wait_for_release(current->progress);
    TRY(check(request));
    u64 flags = request->flags;
    u32 id = ++last_id;
    struct process *process = flags & CLONE_THREAD ? current->process : copy_process(id, request);
    struct space *space = flags & CLONE_VM ? current->space : space_copy();
    space->users += space == current->space;
    space->most_users = max(space->most_users, space->users);
    struct thread *thread = thread_new(process, space, id);
    copy_thread(thread, request);
    if (flags & CLONE_PIDFD)
        copy_out(request->descriptor, &(int){add_pidfd(process, 0)}, sizeof(int));
    if (extra_hooks.cloned)
        extra_hooks.cloned(thread, flags, request->signal);
    thread_ready(thread);
    return wait_for_release(id);
}

SYSTEM_CALL(220, clone, u64 flags, u64 stack, u64 parent_id, u64 tls, u64 child_id) {
    if (flags & CLONE_PIDFD && flags & CLONE_PARENT_SETTID)
        return -EINVAL;
    return clone(&(struct request){(u32)flags & ~CLONE_SIGNAL, parent_id, child_id, parent_id,
                                   flags & CLONE_SIGNAL, stack, .tls = tls});
}

SYSTEM_CALL(435, clone3, u64 address, u64 size) {
    struct request asked;
    if (size < offsetof(struct request, chosen_ids))
        return -EINVAL;
    TRY(copy_in_versioned(&asked, sizeof asked, address, size));
    if (asked.flags >= CLONE_INTO_CGROUP << 1 ||
        asked.flags & (CLONE_DETACHED | (CLONE_SIGNAL & ~CLONE_NEWTIME)) ||
        asked.signal > SIGNALS || (asked.signal && asked.flags & (CLONE_THREAD | CLONE_PARENT)) ||
        !asked.stack != !asked.stack_size)
        return -EINVAL;
    return clone(&asked);
}

SYSTEM_CALL(97, unshare, u64 flags) {
    enum { OF_THREADS = CLONE_THREAD | CLONE_SIGHAND | CLONE_VM };
    bool is_alone = current->process->threads.count == 1;
    if (flags & ~(CLONE_NAMESPACES | OF_THREADS | CLONE_FS | CLONE_FILES | CLONE_SYSVSEM) ||
        (flags & OF_THREADS && !is_alone) || (flags & CLONE_VM && current->space->users > 1) ||
        (flags & CLONE_SIGHAND && own_family()->actions->users > 1))
        return -EINVAL;
    if (flags & CLONE_NAMESPACES)
        return privileged();
    if (flags & CLONE_SYSVSEM && !is_alone) /* what is to be undone belongs to a process */
        return refuse(EINVAL);
    if (flags & CLONE_FS && current->context->users > 1) {
        current->context->users--;
        (current->context = copy_context())->users++;
    }
    if (flags & CLONE_FILES)
        descriptors_unshare();
    if (flags & CLONE_SYSVSEM && hooks.undo_semaphores)
        hooks.undo_semaphores(current->process);
    return 0;
}

static void raise(enum signal signal) {
    send_from_program(current->process, current, signal, SI_USER);
}

void module_start(void) {
    family_new(&first_process, allocate(sizeof(struct actions)));
    first_process.family->exit_signal = SIGCHLD;
    first_process.family->has_run_exec = true;
    hooks.end_thread = end_thread;
    hooks.raise = raise;
    hooks.stop_background_job = stop_background_job;
    hooks.takes_fault = takes_fault;
    hooks.deliver_signal = deliver_signal;
    hooks.hand_out_signals = hand_out_signals;
    hooks.signal_owner = signal_owner;
    hooks.signal_queue = signal_queue;
    hooks.watch_cpu_limit = watch_cpu_limit;
}

/* The life of processes and threads. */
#include "runtime/modules.h"
#include "runtime/modules/process/family.h"
#include "runtime/runtime.h"

enum {
    CLONE_SIGNAL = 0xff,
    CLONE_VM = 0x100,
    CLONE_FILES = 0x400,
    CLONE_VFORK = 0x4000,
    CLONE_THREAD = 0x10000,
    CLONE_SETTLS = 0x80000,
    CLONE_PARENT_SETTID = 0x100000,
    CLONE_CHILD_CLEARTID = 0x200000,
    CLONE_CHILD_SETTID = 0x1000000,
};
#define CLONE_CLEAR_SIGHAND (1UL << 32)
#define THREAD_HEADROOM                                                                            \
    0x10000 /* of memory, so that making one too many is an error and no crash */

struct family *families;
static u32 last_id = FIRST_PROCESS;

struct family *family_of(u32 process) {
    struct family *family = families;
    while (family && family->process->id != process)
        family = family->next;
    return family;
}

struct thread *thread_of(u32 id) {
    for (const struct family *family = families; family; family = family->next)
        for (struct thread *thread = family->threads; thread; thread = thread->sibling)
            if (thread->id == id)
                return thread;
    return NULL;
}

static struct family *family_new(struct process *process) {
    struct family *family = process->family = allocate(sizeof *family);
    family->process = process;
    family->next = families;
    return families = family;
}

static struct process *copy_process(u32 id, u64 flags) {
    const struct process *parent = current->process;
    struct process *child = allocate(sizeof *child);
    *child = (struct process){.id = id,
                              .group = parent->group,
                              .mask_of_modes = parent->mask_of_modes,
                              .folder = object_hold(parent->folder),
                              .program = object_hold(parent->program)};
    memcpy(child->limits, parent->limits, sizeof child->limits);
    descriptors_copy(child);
    struct family *family = family_new(child);
    family->parent = parent->family;
    family->session = parent->family->session;
    family->holds_parent = flags & CLONE_VFORK;
    memcpy(family->actions, parent->family->actions, sizeof family->actions);
    if (flags & CLONE_CLEAR_SIGHAND)
        forget_handlers(family);
    return child;
}

static void write_id_in(struct space *space, u64 address, u32 id) {
    struct space *own = current->space;
    enter_space((current->space = space)->id);
    copy_out(address, &id, sizeof id);
    enter_space((current->space = own)->id);
}

/* After vfork(), the parent goes on once the child has a program of its own, or has ended. */
static long wait_for_release(u32 child) {
    const struct family *family = family_of(child);
    if (!family || !family->holds_parent)
        return child;
    current->progress = child;
    mask_all_for_call();
    return thread_block((u64)family);
}

void release_parent(struct family *family) {
    family->holds_parent = false;
    wake((u64)family);
}

SYSTEM_CALL(220, clone, u64 flags, u64 stack, u64 parent_id, u64 tls, u64 child_id) {
    if (current->progress)
        return wait_for_release(current->progress);
    if (flags & CLONE_THREAD ? !(flags & CLONE_VM) : flags & CLONE_FILES)
        return -EINVAL;
    if (memory_left() < THREAD_HEADROOM)
        return -ENOMEM;
    struct space *space = flags & CLONE_VM ? current->space : space_copy();
    if (!space)
        return -ENOMEM;
    space->users += space == current->space;

    u32 id = ++last_id;
    struct process *process = flags & CLONE_THREAD ? current->process : copy_process(id, flags);
    struct thread *thread = thread_new(process, space, id);
    thread->sibling = process->family->threads;
    process->family->threads = thread;
    thread->blocked_signals = current->blocked_signals;
    if (!(flags & CLONE_THREAD))
        thread->signal_stack = current->signal_stack;
    fp_save(thread->fp);
    thread->frame = cpu->frame;
    thread->frame.a[0] = 0;
    thread->frame.sp = stack ?: thread->frame.sp;
    if (flags & CLONE_SETTLS)
        thread->frame.tp = tls;
    if (flags & CLONE_CHILD_CLEARTID)
        thread->id_to_clear = child_id;
    if (flags & CLONE_CHILD_SETTID)
        write_id_in(space, child_id, id);
    if (flags & CLONE_PARENT_SETTID)
        copy_out(parent_id, &id, sizeof id);
    thread_ready(thread);
    return wait_for_release(id);
}

SYSTEM_CALL(435, clone3, u64 address, u64 size) {
    struct {
        u64 flags, descriptor, child_id, parent_id, signal, stack, stack_size, tls;
    } asked;
    TRY(size < sizeof asked ? -EINVAL : copy_in(&asked, address, sizeof asked));
    return sys_clone(asked.flags, asked.stack + asked.stack_size, asked.parent_id, asked.tls,
                     asked.child_id);
}

static void reap(struct family *family) {
    struct family **link = &families;
    while (*link != family)
        link = &(*link)->next;
    *link = family->next;
    release(family->process, sizeof *family->process);
    release(family, sizeof *family);
}

static struct signal_info news_of(const struct family *child) {
    enum { EXITED = 1, KILLED = 2 };
    int signal = child->status & 0x7f;
    return (struct signal_info){SIGCHLD, 0, signal ? KILLED : EXITED, child->process->id,
                                signal ?: child->status >> 8};
}

/* Once its last thread has gone. Nobody waits for an orphan. */
static void finish(struct family *family) {
    struct process *process = family->process;
    if (process == &first_process)
        program_exit(family->status >> 8);
    descriptors_close(process, false);
    object_drop(process->folder);
    object_drop(process->program);
    delete_timers(family, true);
    release_parent(family);
    for (struct family *child = families, *next; child; child = next) {
        next = child->next;
        if (child->parent == family && child->ended)
            reap(child);
        else if (child->parent == family)
            child->parent = NULL;
    }
    family->ended = true;
    struct family *parent = family->parent;
    if (!parent)
        return reap(family);
    send_signal(parent, NULL, news_of(family));
    wake((u64)&parent->parent);
    const struct action *action = &parent->actions[SIGCHLD - 1];
    if (action->handler == SIG_IGN || action->flags & SA_NOCLDWAIT)
        reap(family);
}

void end_current_thread(void) {
    struct family *family = own_family();
    struct thread **link = &family->threads;
    while (*link != current)
        link = &(*link)->sibling;
    *link = current->sibling;
    if (current->id_to_clear && current->space->users > 1 &&
        !copy_out(current->id_to_clear, &(u32){0}, 4) && hooks.wake_futex)
        hooks.wake_futex(current->id_to_clear);
    family->process->ticks_run += ticks_on_hart();
    current->state = THREAD_GONE;
    if (!family->threads)
        finish(family);
    space_drop(current->space);
}

void kill_threads(struct family *family, const struct thread *spared) {
    for (struct thread *thread = family->threads; thread; thread = thread->sibling) {
        if (thread != spared) {
            thread->killed = true;
            rouse(thread);
        }
    }
}

void end_process(struct family *family, int status) {
    if (!family->ending)
        family->status = status;
    family->ending = true;
    kill_threads(family, NULL);
}

static void end_thread(u64 code, bool whole_process) {
    struct family *family = own_family();
    if (whole_process && family->process == &first_process)
        program_exit(code);
    if (whole_process)
        end_process(family, code << 8);
    else if (current->id == family->process->id && !family->ending)
        family->status = code << 8;
    end_current_thread();
}

/* `which` is as wait4() takes it. Gives the child's id, 0 if none has ended, or an error. */
static long find_ended(struct family **found, int which, bool waits) {
    long result = -ECHILD;
    for (struct family *child = families; child; child = child->next) {
        const struct process *process = child->process;
        bool named = which > 0 ? process->id == (u32)which
                               : which == -1 || process->group ==
                                                    (which ? -(u32)which : current->process->group);
        if (child->parent == own_family() && named) {
            result = 0;
            *found = child->ended ? child : *found; /* the oldest */
        }
    }
    return *found ? (*found)->process->id : result ?: waits ? thread_block((u64)&own_family()->parent) : 0;
}

enum { WNOHANG = 1, WNOWAIT = 0x1000000 };

SYSTEM_CALL(260, wait4, u64 which, u64 status, u64 options, u64 usage) {
    struct family *child = NULL;
    long id = find_ended(&child, which, !(options & WNOHANG));
    if (!child)
        return id;
    struct linux_time used[9] = {time_of(child->process->ticks_run, MICROSECONDS)};
    TRY(copy_out_if_asked(status, &child->status, sizeof child->status));
    TRY(copy_out_if_asked(usage, used, sizeof used));
    reap(child);
    return id;
}

SYSTEM_CALL(95, waitid, u64 kind, u64 id, u64 address, u64 options) {
    enum { ANY, PROCESS, GROUP };
    struct family *child = NULL;
    TRY(kind > GROUP ? -EINVAL
                     : find_ended(&child,
                                  kind == ANY     ? -1
                                  : kind == GROUP ? -(int)id
                                                  : (int)id,
                                  !(options & WNOHANG)));
    struct signal_info news = child ? news_of(child) : (struct signal_info){0};
    TRY(copy_out_if_asked(address, &news, sizeof news));
    if (child && !(options & WNOWAIT))
        reap(child);
    return 0;
}

static struct family *named_or_own(u64 id) { return (u32)id ? family_of(id) : own_family(); }

SYSTEM_CALL(155, getpgid, u64 id) {
    return named_or_own(id) ? (long)named_or_own(id)->process->group : -ESRCH;
}
SYSTEM_CALL(156, getsid, u64 id) {
    return named_or_own(id) ? (long)named_or_own(id)->session : -ESRCH;
}

SYSTEM_CALL(154, setpgid, u64 id, u64 group) {
    struct family *family = named_or_own(id);
    if (family)
        family->process->group = (u32)group ?: family->process->id;
    return family ? 0 : -ESRCH;
}

SYSTEM_CALL(157, setsid, void) {
    own_family()->session = current->process->group = current->process->id;
    return current->process->id;
}

/* An orphan's is 1, as under Linux. */
SYSTEM_CALL(173, getppid, void) {
    return own_family()->parent ? own_family()->parent->process->id
                                : current->process != &first_process;
}

static void raise(enum signal signal) {
    send_signal(own_family(), current,
                (struct signal_info){.signal = signal, .who = current->process->id});
}

void module_start(void) {
    struct family *family = family_new(&first_process);
    family->threads = current;
    family->session = FIRST_PROCESS;
    hooks.end_thread = end_thread;
    hooks.raise = raise;
    hooks.takes_fault = takes_fault;
    hooks.deliver_signal = deliver_signal;
}

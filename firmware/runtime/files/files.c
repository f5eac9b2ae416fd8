/* Open files, and the calls that work on any kind of them. */
#include "runtime/files/descriptors.h"
#include "runtime/loading/modules.h"

#define CHANGEABLE_FLAGS (O_APPEND | O_NONBLOCK | O_DIRECT | O_NOATIME)

struct file_hooks file_hooks;

void *file_new(const struct file_kind *kind, u64 flags) {
    struct file *file = allocate(kind->size);
    file->kind = kind;
    file->users = 1;
    file->flags = flags & O_ALL & ~(O_CREAT | O_EXCL | O_NOCTTY | O_TRUNC | O_CLOEXEC);
    return file;
}

struct file *file_hold(struct file *file) {
    file->users++;
    return file;
}

void file_drop(struct file *file) {
    if (--file->users)
        return;
    if (file->watches.first || file->pollers.root)
        file_hooks.forget_waiters(file);
    if (file->kind->close)
        file->kind->close(file);
    if (file->inode)
        file_hooks.closing(file);
    release(file, file->kind->size);
}

static void pass_turn(const struct file *file) {
    struct node *first = tree_at(&blocked_threads, (u64)turn_at(file));
    if (first)
        thread_ready(MEMBER_AT(first, struct thread, queued));
}

void file_announce(struct file *file, u32 events) {
    wake((u64)file);
    pass_turn(file);
    if (file->watches.first || file->pollers.root)
        file_hooks.tell_waiters(file, events);
    if (file->flags & O_ASYNC && file->owner.id && hooks.signal_owner) {
        u32 band = file->kind->poll(file) & events;
        if (band)
            hooks.signal_owner(file->owner.id, file->owner.signal ?: SIGIO, band,
                               file->owner.descriptor);
    }
}

long file_wait(struct file *file, const void *awaited) {
    if (!current->held)
        current->held = file_hold(file);
    return thread_block((u64)awaited);
}

void file_let_go(struct thread *thread) {
    struct file *file = thread->held;
    thread->held = NULL;
    if (!file)
        return;
    pass_turn(file);
    file_drop(file);
}

struct status file_status(struct file *file) {
    struct status status = {.mode = file->kind->mode | (file->kind->mode == S_IFSOCK ? 0777 : 0600),
                            .links = 1,
                            .block_size = PAGE_SIZE,
                            .inode = (u32)(u64)file};
    if (file->inode)
        file_hooks.describe(file->inode, &status);
    if (file->kind->describe)
        file->kind->describe(file, &status);
    return status;
}

SYSTEM_CALL(80, fstat, u64 descriptor, u64 address) {
    struct status status = file_status(FILE_OR_PATH_AT(descriptor));
    return copy_out(address, &status, sizeof status);
}

static void set_flags(struct file *file, u32 which, u32 values) {
    file->flags = (file->flags & ~which) | (values & which);
}

/* Only a file whose readiness changes has signals to send. */
static bool set_async(struct file *file, u64 descriptor, bool on) {
    if (file->kind->mode && file->kind->poll)
        set_flags(file, O_ASYNC, on ? O_ASYNC : 0);
    file->owner.descriptor = descriptor;
    return on == (bool)(file->flags & O_ASYNC);
}

static long control_owner(struct file *file, u32 command, u64 value) {
    enum { THREAD, PROCESS, GROUP };
    int id = file->owner.id;
    struct {
        u32 type;
        int id;
    } owner = {id < 0 ? GROUP : file->owner.is_thread || !id ? THREAD : PROCESS, id < 0 ? -id : id};
    switch (command) {
    case F_GETOWN: return id;
    case F_GETOWN_EX: return copy_out(value, &owner, sizeof owner);
    case F_GETSIG: return file->owner.signal;
    case F_SETSIG: return (u32)value > SIGNALS ? -EINVAL : (file->owner.signal = value, 0);
    case F_SETOWN_EX:
        TRY(copy_in(&owner, value, sizeof owner) ?: owner.type > GROUP ? -EINVAL : 0);
        break;
    default: owner.type = PROCESS, owner.id = value;
    }
    need(MODULE_PROCESS);
    file->owner.id = owner.type == GROUP ? -owner.id : owner.id;
    file->owner.is_thread = owner.type == THREAD;
    return 0;
}

SYSTEM_CALL(25, fcntl, u64 descriptor, u64 command, u64 value) {
    struct file *file = current->held ?: FILE_OR_PATH_AT(descriptor);
    switch ((u32)command) {
    case F_DUPFD:
    case F_DUPFD_CLOEXEC:
        return (u32)value < limit_of(RLIMIT_NOFILE)
                   ? descriptor_add_from((u32)value, file_hold(file), (u32)command ? O_CLOEXEC : 0)
                   : -EINVAL;
    case F_GETFD: return closes_on_exec(current, descriptor);
    case F_SETFD: set_closes_on_exec(descriptor, value & 1); return 0;
    case F_GETFL: return file->flags;
    default: TRY(file->flags & O_PATH ? -EBADF : 0);
    }
    switch ((u32)command) {
    case F_SETFL:
        if (value & O_DIRECT && !file->object && file->kind->mode != S_IFIFO)
            return -EINVAL;
        set_flags(file, CHANGEABLE_FLAGS, value);
        set_async(file, descriptor, value & O_ASYNC);
        return 0;
    case F_SETOWN ... F_GETSIG:
    case F_SETOWN_EX:
    case F_GETOWN_EX: return control_owner(file, command, value);
    case F_SETLEASE:
    case F_NOTIFY: file->owner.descriptor = descriptor; [[fallthrough]];
    default: need(MODULE_VFS); return file_hooks.fcntl(file, command, value);
    }
}

SYSTEM_CALL(29, ioctl, u64 descriptor, u64 request, u64 address) {
    struct file *file = FILE_AT(descriptor);
    int value;
    switch ((u32)request) {
    case FIOCLEX:
    case FIONCLEX: set_closes_on_exec(descriptor, (u32)request == FIOCLEX); return 0;
    case FIONBIO:
        TRY(copy_in(&value, address, sizeof value));
        set_flags(file, O_NONBLOCK, value ? O_NONBLOCK : 0);
        return 0;
    case FIOASYNC:
        TRY(copy_in(&value, address, sizeof value));
        return set_async(file, descriptor, value) ? 0 : -ENOTTY;
    default:
        if ((u32)request == FIONREAD && file->kind->unread)
            return copy_out(address, &(int){file->kind->unread(file)}, sizeof value);
        return file->kind->ioctl ? file->kind->ioctl(file, request, address) : -ENOTTY;
    }
}

/* Descriptors for processes, and for signals. */
#include "runtime/modules/process/family.h"

struct handle {
    struct file file;
    struct node node; /* a pidfd's key is its process's id, which is never used again */
    u64 signals;
};

static struct tree pidfds, signalfds;
static u64 announced;

static struct handle *handle_of(struct file *file) { return (struct handle *)file; }

static u32 poll_pidfd(struct file *file) {
    const struct process *process = process_of(handle_of(file)->node.key);
    return !process ? POLLIN | POLLHUP : has_ended(process) ? POLLIN : 0;
}

static void close_pidfd(struct file *file) { tree_remove(&pidfds, &handle_of(file)->node); }

static const struct file_kind pidfd = {
    .size = sizeof(struct handle), .poll = poll_pidfd, .close = close_pidfd, .name = "pidfd"};

long add_pidfd(const struct process *process, u64 flags) {
    struct handle *handle = file_new(&pidfd, O_RDWR | flags);
    tree_insert(&pidfds, &handle->node, process->id);
    return descriptor_add(&handle->file, O_CLOEXEC);
}

long pidfd_target(u64 descriptor, bool *waits) {
    struct file *file = FILE_AT(descriptor);
    *waits = !(file->flags & O_NONBLOCK);
    return file->kind == &pidfd ? (long)handle_of(file)->node.key : -EBADF;
}

void tell_pidfds(const struct process *process) {
    each_member_at(struct handle, handle, &pidfds, node, process->id) file_changed(&handle->file);
}

SYSTEM_CALL(434, pidfd_open, u64 id, u64 flags) {
    if ((u32)flags & ~O_NONBLOCK || (int)id <= 0)
        return -EINVAL;
    return process_of(id)  ? add_pidfd(process_of(id), (u32)flags)
           : thread_of(id) ? -EINVAL
                           : -ESRCH;
}

SYSTEM_CALL(424, pidfd_send_signal, u64 descriptor, u64 signal, u64 address, u64 flags) {
    const struct file *file = FILE_AT(descriptor);
    struct process *process =
        process_of(TRY(file->kind->mode == S_IFDIR ? file_hooks.process_behind(file)
                                                   : pidfd_target(descriptor, &(bool){0})));
    int named = signal;
    TRY(address ? copy_in(&named, address, sizeof named) : 0);
    if ((u32)flags || named != (int)signal)
        return -EINVAL;
    return address ? queue_from_program(process, NULL, signal, address)
                   : send_from_program(process, NULL, signal, SI_USER);
}

struct signalfd_info {
    int signal, error, code;
    u32 process, user, descriptor, timer, band, overrun, trap, status, integer;
    u64 pointer, user_time, system_time, address, unused[6];
};

static struct signalfd_info spread_out(const struct signal_info *info) {
    struct signalfd_info told = {info->signal, info->error, .code = info->code};
    bool has_own_code = info->code > 0 && info->code < SI_KERNEL;
    if (has_own_code && info->signal != SIGCHLD) {
        told.band = info->address;
        told.descriptor = info->value;
        return told;
    }
    *(info->code == SI_TIMER ? &told.timer : &told.process) = info->who;
    *(info->code == SI_TIMER ? &told.overrun : &told.user) = info->overrun;
    if (has_own_code) {
        told.status = info->value;
        told.user_time = info->user_time;
        told.system_time = info->system_time;
    } else {
        told.integer = told.pointer = info->value;
    }
    return told;
}

/* It gives the signals of whoever reads it. */
static long read_signals(struct file *file, u64 buffer, u64 size) {
    if (size < sizeof(struct signalfd_info))
        return -EINVAL;
    u64 done = 0;
    for (struct signal_info info; size - done >= sizeof(struct signalfd_info) &&
                                  take_signal(handle_of(file)->signals, &info);) {
        struct signalfd_info told = spread_out(&info);
        memcpy((void *)(buffer + done), &told, sizeof told);
        done += sizeof told;
    }
    return done ? (long)done : -EAGAIN;
}

/* While a signal is announced, the current thread is not the one that will ask. */
static u32 poll_signals(struct file *file) {
    u64 pending = announced ?: current->pending_signals | current->process->pending_signals;
    return pending & handle_of(file)->signals ? POLLIN : 0;
}

static void close_signalfd(struct file *file) { tree_remove(&signalfds, &handle_of(file)->node); }

static const struct file_kind signalfd = {.size = sizeof(struct handle),
                                          .read = read_signals,
                                          .poll = poll_signals,
                                          .close = close_signalfd,
                                          .name = "signalfd"};

void tell_signalfds(int signal) {
    announced = bit_of(signal);
    each_member(struct handle, handle, &signalfds, node) {
        if (handle->signals & announced)
            file_changed(&handle->file);
    }
    announced = 0;
}

SYSTEM_CALL(74, signalfd4, u64 descriptor, u64 address, u64 size, u64 flags) {
    u64 set;
    TRY(size != sizeof set || (u32)flags & ~(O_CLOEXEC | O_NONBLOCK)
            ? -EINVAL
            : copy_in(&set, address, size));
    bool is_new = (int)descriptor == -1;
    struct file *file = is_new ? file_new(&signalfd, O_RDWR | (u32)flags) : FILE_AT(descriptor);
    if (file->kind != &signalfd)
        return -EINVAL;
    handle_of(file)->signals = set & ~UNBLOCKABLE;
    file_changed(file);
    if (!is_new)
        return (int)descriptor;
    tree_insert(&signalfds, &handle_of(file)->node, 0);
    return descriptor_add(file, flags);
}

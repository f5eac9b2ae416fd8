/* Pipes, and the files that count events and periods. */
#include "runtime/descriptors.h"
#include "runtime/modules/queue.h"

#define PIPE_CAPACITY 0x10000
#define PIPE_ATOMIC 4096 /* a write of no more is never split */

struct pipe_end {
    struct file file;
    struct pipe_end *other; /* NULL once it is closed */
    struct queue queue;     /* the reader's */
};

static struct pipe_end *end_of(struct file *file) { return (struct pipe_end *)file; }

static long read_pipe(struct file *file, u64 buffer, u64 size) {
    struct pipe_end *end = end_of(file);
    size = queue_take(&end->queue, (void *)buffer, size);
    if (size && end->other)
        file_changed(&end->other->file);
    return size || !end->other ? (long)size : -EAGAIN;
}

static long write_pipe(struct file *file, u64 buffer, u64 size) {
    struct pipe_end *reader = end_of(file)->other;
    if (!reader)
        return -EPIPE;
    u64 room = PIPE_CAPACITY - reader->queue.size;
    if (room < (size <= PIPE_ATOMIC ? size : 1))
        return -EAGAIN;
    size = min(size, room);
    queue_add(&reader->queue, (const void *)buffer, size);
    file_changed(&reader->file);
    return size;
}

static u32 poll_pipe(struct file *file) {
    struct pipe_end *end = end_of(file);
    if (is_readable(file))
        return (end->queue.size ? POLLIN : 0) | (end->other ? 0 : POLLHUP);
    return !end->other                                             ? POLLERR | POLLOUT
           : end->other->queue.size + PIPE_ATOMIC <= PIPE_CAPACITY ? POLLOUT
                                                                   : 0;
}

static u64 unread(struct file *file) { return end_of(file)->queue.size; }

static void close_pipe(struct file *file) {
    struct pipe_end *end = end_of(file);
    queue_drop(&end->queue, end->queue.size);
    if (end->other) {
        end->other->other = NULL;
        file_changed(&end->other->file);
    }
}

SYSTEM_CALL(59, pipe2, u64 address, u64 flags) {
    static const struct file_kind kind = {
        S_IFIFO, sizeof(struct pipe_end), read_pipe, write_pipe, poll_pipe,
        unread,  .close = close_pipe};
    struct pipe_end *reader = file_new(&kind, flags & O_NONBLOCK),
                    *writer = file_new(&kind, (flags & O_NONBLOCK) | O_WRONLY);
    reader->other = writer;
    writer->other = reader;
    return descriptor_add_pair(&reader->file, &writer->file, flags, address);
}

/* An eventfd, or a timerfd. */
struct tally {
    struct file file;
    u64 count;
    bool one_at_a_time;
    struct interval_timer timer;
};

static struct tally *tally_of(struct file *file) { return (struct tally *)file; }

static long read_tally(struct file *file, u64 buffer, u64 size) {
    struct tally *tally = tally_of(file);
    u64 taken = tally->one_at_a_time ? 1 : tally->count;
    if (size < sizeof taken || !tally->count)
        return size < sizeof taken ? -EINVAL : -EAGAIN;
    memcpy((void *)buffer, &taken, sizeof taken);
    tally->count -= taken;
    file_changed(file);
    return sizeof taken;
}

static long write_tally(struct file *file, u64 buffer, u64 size) {
    u64 added;
    if (size < sizeof added)
        return -EINVAL;
    memcpy(&added, (const void *)buffer, sizeof added);
    if (added >= ~tally_of(file)->count)
        return added == ~0UL ? -EINVAL : -EAGAIN;
    tally_of(file)->count += added;
    file_changed(file);
    return sizeof added;
}

static u32 poll_tally(struct file *file) {
    return (tally_of(file)->count ? POLLIN : 0) | (is_writable(file) ? POLLOUT : 0);
}

static void close_tally(struct file *file) { timer_set(&tally_of(file)->timer.timer, NEVER); }

static const struct file_kind tally_kind = {
    0, sizeof(struct tally), read_tally, write_tally, poll_tally, .close = close_tally};

SYSTEM_CALL(19, eventfd2, u64 count, u64 flags) {
    struct tally *tally = file_new(&tally_kind, (flags & O_NONBLOCK) | O_RDWR);
    tally->count = (u32)count;
    tally->one_at_a_time = flags & 1;
    return descriptor_add(&tally->file, flags);
}

static void count_periods(struct timer *timer) {
    struct tally *tally = CONTAINER_OF(timer, struct tally, timer.timer);
    tally->count += interval_elapsed(&tally->timer);
    file_changed(&tally->file);
}

SYSTEM_CALL(85, timerfd_create, u64 clock, u64 flags) {
    (void)clock;
    struct tally *tally = file_new(&tally_kind, flags & O_NONBLOCK);
    tally->timer.timer.fire = count_periods;
    return descriptor_add(&tally->file, flags);
}

SYSTEM_CALL(86, timerfd_settime, u64 descriptor, u64 flags, u64 wanted, u64 previous) {
    struct tally *tally = tally_of(FILE_AT(descriptor));
    if (tally->file.kind != &tally_kind || !tally->timer.timer.fire)
        return -EINVAL;
    if (wanted)
        tally->count = 0;
    return interval_exchange(&tally->timer, wanted, previous, flags & 1, NANOSECONDS);
}

SYSTEM_CALL(87, timerfd_gettime, u64 descriptor, u64 address) {
    return sys_timerfd_settime(descriptor, 0, 0, address);
}

/* eventfd and timerfd: the files that count events and periods. */
#include "runtime/modules/vfs/inodes.h"

struct tally {
    struct file file;
    u64 count;
    bool one_at_a_time;
    struct interval_timer timer;
};

static struct tally *tally_of(struct file *file) { return (struct tally *)file; }

static long take(struct transfer *transfer, struct tally *tally) {
    u64 taken = tally->one_at_a_time ? 1 : tally->count;
    transfer->awaited = turn_at(&tally->file);
    if (transfer->left < sizeof taken || !tally->count)
        return transfer->left < sizeof taken ? -EINVAL : -EAGAIN;
    tally->count -= taken;
    file_announce(&tally->file, POLLOUT);
    return transfer_copy(transfer, &taken, sizeof taken);
}

static long add(struct transfer *transfer, struct tally *tally) {
    u64 added;
    if (transfer->left != sizeof added || tally->timer.timer.fire)
        return -EINVAL;
    TRY(transfer_copy(transfer, &added, sizeof added));
    if (added >= ~tally->count) {
        transfer->done = 0;
        return added == ~0UL ? -EINVAL : -EAGAIN;
    }
    tally->count += added;
    file_announce(&tally->file, POLLIN);
    return 0;
}

void count_event(struct file *file) {
    tally_of(file)->count++;
    file_announce(file, POLLIN);
}

static long transfer_count(struct transfer *transfer) {
    return (transfer->writing ? add : take)(transfer, tally_of(transfer->file));
}

static u32 poll_timer(struct file *file) { return tally_of(file)->count ? POLLIN : 0; }

static u32 poll_events(struct file *file) {
    return poll_timer(file) | (tally_of(file)->count < ~1UL ? POLLOUT : 0);
}

static void close_timer(struct file *file) { timer_set(&tally_of(file)->timer.timer, NEVER); }

const struct file_kind event_kind = {0, sizeof(struct tally), .poll = poll_events,
                                     .transfer = transfer_count, .name = "eventfd"};
static const struct file_kind timer_kind = {0,
                                            sizeof(struct tally),
                                            .poll = poll_timer,
                                            .transfer = transfer_count,
                                            .close = close_timer,
                                            .name = "timerfd"};

SYSTEM_CALL(19, eventfd2, u64 count, u64 flags) {
    enum { SEMAPHORE = 1 };
    if ((u32)flags & ~(SEMAPHORE | O_NONBLOCK | O_CLOEXEC))
        return -EINVAL;
    struct tally *tally = file_new(&event_kind, (flags & O_NONBLOCK) | O_RDWR);
    tally->count = (u32)count;
    tally->one_at_a_time = flags & SEMAPHORE;
    return descriptor_add(&tally->file, flags);
}

static void count_periods(struct timer *timer) {
    struct tally *tally = CONTAINER_OF(timer, struct tally, timer.timer);
    tally->count += interval_elapsed(&tally->timer);
    file_changed(&tally->file);
}

SYSTEM_CALL(85, timerfd_create, u64 clock, u64 flags) {
    bool is_alarm = (int)clock == CLOCK_REALTIME_ALARM || (int)clock == CLOCK_BOOTTIME_ALARM;
    if ((u32)flags & ~(O_NONBLOCK | O_CLOEXEC))
        return -EINVAL;
    if ((u32)clock > CLOCK_MONOTONIC && (int)clock != CLOCK_BOOTTIME)
        return is_alarm ? refuse(EPERM) : -EINVAL;
    struct tally *tally = file_new(&timer_kind, (flags & O_NONBLOCK) | O_RDWR);
    tally->timer.timer.fire = count_periods;
    return descriptor_add(&tally->file, flags);
}

/* The clocks cannot be set, so nothing ever cancels it. */
SYSTEM_CALL(86, timerfd_settime, u64 descriptor, u64 flags, u64 wanted, u64 previous) {
    enum { ABSOLUTE = 1, CANCEL_ON_SET = 2 };
    if (!wanted || (u32)flags > (ABSOLUTE | CANCEL_ON_SET))
        return wanted ? -EINVAL : -EFAULT;
    struct tally *tally = tally_of(FILE_AT(descriptor));
    if (tally->file.kind != &timer_kind)
        return -EINVAL;
    TRY(interval_exchange(&tally->timer, wanted, previous, flags & ABSOLUTE, NANOSECONDS));
    tally->count = 0;
    return 0;
}

SYSTEM_CALL(87, timerfd_gettime, u64 descriptor, u64 address) {
    struct tally *tally = tally_of(FILE_AT(descriptor));
    if (tally->file.kind != &timer_kind)
        return -EINVAL;
    return address ? interval_exchange(&tally->timer, 0, address, false, NANOSECONDS) : -EFAULT;
}

/* epoll. A file that changes puts its watches on their lists, so waiting looks at no other. */
#include "runtime/launch.h"
#include "runtime/modules/network/sockets.h"
#include "runtime/port.h"

#define ONE_SHOT (1U << 30)
#define ON_EDGES (1U << 31)

struct event {
    u32 kinds;
    u64 data;
};

struct watch {
    struct epoll *epoll;
    struct file *file;
    u32 descriptor;
    bool listed;
    struct event event; /* with no kinds once its one shot is spent */
    struct watch *next_of_file, *next_of_epoll, *next_listed;
};

struct epoll {
    struct file file;
    struct watch *watches, *listed, **listed_end;
};

#define UNLINK(first, member, watch)                                                               \
    ({                                                                                             \
        struct watch **link = &(first);                                                            \
        while (*link != (watch))                                                                   \
            link = &(*link)->member;                                                               \
        *link = (watch)->member;                                                                   \
        link;                                                                                      \
    })

static u32 events_of(const struct watch *watch) {
    return file_events(watch->file) & watch->event.kinds;
}

static void list(struct watch *watch) {
    watch->listed = true;
    watch->next_listed = NULL;
    *watch->epoll->listed_end = watch;
    watch->epoll->listed_end = &watch->next_listed;
}

static void unlist(struct watch *watch) {
    struct watch **place = UNLINK(watch->epoll->listed, next_listed, watch);
    if (!*place)
        watch->epoll->listed_end = place;
    watch->listed = false;
}

static void notify(struct watch *watch) {
    if (!events_of(watch))
        return;
    if (!watch->listed)
        list(watch);
    file_changed(&watch->epoll->file);
}

void notify_watches(struct file *file) {
    for (struct watch *watch = file->watches; watch; watch = watch->next_of_file)
        notify(watch);
}

static void remove(struct watch *watch) {
    if (watch->listed)
        unlist(watch);
    UNLINK(watch->file->watches, next_of_file, watch);
    UNLINK(watch->epoll->watches, next_of_epoll, watch);
    release(watch, sizeof *watch);
}

void remove_watches(struct file *file) {
    while (file->watches)
        remove(file->watches);
}

static u32 poll_epoll(struct file *file) {
    for (const struct watch *watch = ((struct epoll *)file)->listed; watch;
         watch = watch->next_listed)
        if (events_of(watch))
            return POLLIN;
    return 0;
}

static void close_epoll(struct file *file) {
    for (struct epoll *epoll = (struct epoll *)file; epoll->watches;)
        remove(epoll->watches);
}

static const struct file_kind epoll_kind = {0, sizeof(struct epoll), .poll = poll_epoll,
                                            .close = close_epoll};

SYSTEM_CALL(20, epoll_create1, u64 flags) {
    struct epoll *epoll = file_new(&epoll_kind, O_RDWR);
    epoll->listed_end = &epoll->listed;
    return descriptor_add(&epoll->file, flags);
}

/* Only one level of epolls may lie within another, which rules out loops. */
static bool nests_too_deep(const struct epoll *outer, const struct file *file) {
    if (file->kind != &epoll_kind)
        return false;
    for (const struct watch *watch = ((const struct epoll *)file)->watches; watch;
         watch = watch->next_of_epoll)
        if (watch->file->kind == &epoll_kind)
            return true;
    return outer->file.watches;
}

SYSTEM_CALL(21, epoll_ctl, u64 own_descriptor, u64 operation, u64 descriptor, u64 address) {
    enum { ADD = 1, DELETE, MODIFY };
    struct epoll *epoll = (struct epoll *)FILE_AT(own_descriptor);
    struct file *file = FILE_AT(descriptor);
    if (epoll->file.kind != &epoll_kind || file == &epoll->file || operation < ADD ||
        operation > MODIFY)
        return -EINVAL;
    if (file->object)
        return -EPERM;
    struct watch *watch = file->watches;
    while (watch && (watch->epoll != epoll || watch->descriptor != (u32)descriptor))
        watch = watch->next_of_file;
    if ((operation == ADD) == (watch != NULL))
        return watch ? -EEXIST : -ENOENT;
    if (operation == DELETE) {
        remove(watch);
        return 0;
    }
    struct event event;
    TRY(copy_in(&event, address, sizeof event));
    if (!watch) {
        if (nests_too_deep(epoll, file))
            return -ELOOP;
        watch = allocate(sizeof *watch);
        *watch = (struct watch){epoll, file, descriptor, .next_of_file = file->watches,
                                .next_of_epoll = epoll->watches};
        file->watches = epoll->watches = watch;
    }
    watch->event = (struct event){event.kinds | POLLERR | POLLHUP, event.data};
    notify(watch);
    return 0;
}

/* A watch that reports levels goes to the back of the list, to be looked at again. */
static long collect(struct epoll *epoll, u64 address, long most) {
    long count = 0;
    for (struct watch *first_again = NULL;
         count < most && epoll->listed && epoll->listed != first_again;) {
        struct watch *watch = epoll->listed;
        struct event found = {events_of(watch), watch->event.data};
        if (found.kinds)
            TRY(copy_out(address + count++ * sizeof found, &found, sizeof found));
        unlist(watch);
        if (found.kinds && watch->event.kinds & ONE_SHOT) {
            watch->event.kinds = 0;
        } else if (found.kinds && !(watch->event.kinds & ON_EDGES)) {
            list(watch);
            first_again = first_again ?: watch;
        }
    }
    return count;
}

static long wait(u64 descriptor, u64 address, int most, bool expired, u64 mask) {
    struct epoll *epoll = (struct epoll *)FILE_AT(descriptor);
    if (epoll->file.kind != &epoll_kind || most <= 0)
        return -EINVAL;
    TRY(mask_for_call(mask));
    long count = collect(epoll, address, most);
    if (count || expired)
        return count;
    thread_block((u64)epoll);
    return BLOCKED_UNTIL_SIGNAL;
}

SYSTEM_CALL(22, epoll_pwait, u64 descriptor, u64 address, u64 most, u64 milliseconds, u64 mask) {
    u64 deadline = (int)milliseconds < 0
                       ? NEVER
                       : port_time() + (u32)milliseconds * launch.timer_frequency / 1000;
    return wait(descriptor, address, most, call_expires(deadline), mask);
}

SYSTEM_CALL(441, epoll_pwait2, u64 descriptor, u64 address, u64 most, u64 timeout, u64 mask) {
    return wait(descriptor, address, most, TRY(call_expires_after(timeout)), mask);
}

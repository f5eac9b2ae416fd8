/* epoll. A file that changes puts its watches on their lists, so waiting looks at no other. */
#include "runtime/loading/launch.h"
#include "runtime/modules/network/waiting.h"
#include "runtime/ports/port.h"

#define DEEPEST 4 /* epolls within an epoll, as in Linux */

enum : u32 {
    EXCLUSIVE = 1U << 28, /* Linux wakes at least one such epoll; here all wake */
    WAKE_UP = 1U << 29,
    ONE_SHOT = 1U << 30,
    ON_EDGES = 1U << 31,
    MODES = EXCLUSIVE | WAKE_UP | ONE_SHOT | ON_EDGES,
};

struct event {
    u32 kinds;
    u64 data;
};

struct watch {
    struct epoll *epoll;
    struct file *file;
    struct event event; /* with no kinds once its one shot is spent */
    struct node by_descriptor;
    struct link of_file, among_listed, among_nested;
    bool listed;
};

struct epoll {
    struct file file;
    struct tree watches;
    struct list listed, nested;
};

static const struct file_kind epoll_kind;

static struct epoll *epoll_of(struct file *file) {
    return file->kind == &epoll_kind ? (struct epoll *)file : NULL;
}

static u32 events_of(const struct watch *watch) {
    return file_events(watch->file) & watch->event.kinds;
}

static void set_listed(struct watch *watch, bool listed) {
    if (listed != watch->listed)
        (listed ? list_append : list_remove)(&watch->epoll->listed, &watch->among_listed);
    watch->listed = listed;
}

/* It is looked at only by the thread that waits, since a signalfd's events depend on who asks. */
static void notify(struct watch *watch) {

    set_listed(watch, true);
    file_announce(&watch->epoll->file, READABLE);
}

void notify_watches(struct file *file, u32 events) {
    each_linked(struct watch, watch, &file->watches, of_file) {
        if (watch->event.kinds & events & ~MODES)
            notify(watch);
    }
}

static void remove(struct watch *watch) {
    set_listed(watch, false);
    list_remove(&watch->file->watches, &watch->of_file);
    tree_remove(&watch->epoll->watches, &watch->by_descriptor);
    if (epoll_of(watch->file))
        list_remove(&watch->epoll->nested, &watch->among_nested);
    release(watch, sizeof *watch);
}

void remove_watches(struct file *file) {
    each_linked(struct watch, watch, &file->watches, of_file) remove(watch);
}

static u32 poll_epoll(struct file *file) {
    each_linked(struct watch, watch, &epoll_of(file)->listed, among_listed) {
        if (events_of(watch))
            return READABLE;
        set_listed(watch, false);
    }
    return 0;
}

static void close_epoll(struct file *file) {
    each_member(struct watch, watch, &epoll_of(file)->watches, by_descriptor) remove(watch);
}

static const struct file_kind epoll_kind = {0, sizeof(struct epoll), .poll = poll_epoll,
                                            .close = close_epoll, .name = "eventpoll"};

SYSTEM_CALL(20, epoll_create1, u64 flags) {
    return (u32)flags & ~O_CLOEXEC ? -EINVAL : descriptor_add(file_new(&epoll_kind, O_RDWR), flags);
}

/* How many levels of epolls lie within it; too many, if `outer` is among them. */
static u64 depth_of(const struct epoll *epoll, const struct epoll *outer) {
    u64 depth = epoll == outer ? DEEPEST : 0;
    each_linked(struct watch, watch, &epoll->nested, among_nested) depth =
        max(depth, 1 + depth_of(epoll_of(watch->file), outer));
    return depth;
}

static u64 height_of(const struct epoll *epoll) {
    u64 height = 0;
    each_linked(struct watch, watch, &epoll->file.watches, of_file) height =
        max(height, 1 + height_of(watch->epoll));
    return height;
}

static struct watch *find_watch(const struct epoll *epoll, const struct file *file,
                                u32 descriptor) {
    each_member_at(struct watch, watch, &epoll->watches, by_descriptor, descriptor) {
        if (watch->file == file)
            return watch;
    }
    return NULL;
}

static struct watch *add_watch(struct epoll *epoll, struct file *file, u32 descriptor) {
    struct watch *watch = allocate(sizeof *watch);
    watch->epoll = epoll;
    watch->file = file;
    tree_insert(&epoll->watches, &watch->by_descriptor, descriptor);
    list_append(&file->watches, &watch->of_file);
    if (epoll_of(file))
        list_append(&epoll->nested, &watch->among_nested);
    return watch;
}

SYSTEM_CALL(21, epoll_ctl, u64 own_descriptor, u64 operation, u64 descriptor, u64 address) {
    enum { ADD = 1, DELETE, MODIFY };
    const u32 may_be_exclusive = POLLIN | POLLOUT | POLLERR | POLLHUP | (MODES & ~ONE_SHOT);
    struct event event = {};
    operation = (u32)operation;
    TRY(operation == DELETE ? 0 : copy_in(&event, address, sizeof event));
    struct epoll *epoll = epoll_of(FILE_AT(own_descriptor));
    struct file *file = FILE_AT(descriptor);
    if (!file->kind->poll)
        return -EPERM;
    if (!epoll || file == &epoll->file || operation < ADD || operation > MODIFY ||
        (event.kinds & EXCLUSIVE &&
         (operation == MODIFY || epoll_of(file) || event.kinds & ~may_be_exclusive)))
        return -EINVAL;
    if (operation == ADD && epoll_of(file) &&
        height_of(epoll) + depth_of(epoll_of(file), epoll) >= DEEPEST)
        return -ELOOP;
    struct watch *watch = find_watch(epoll, file, descriptor);
    if ((operation == ADD) == (watch != NULL))
        return watch ? -EEXIST : -ENOENT;
    if (operation == DELETE) {
        remove(watch);
        return 0;
    }
    if (watch && watch->event.kinds & EXCLUSIVE)
        return -EINVAL;
    watch = watch ?: add_watch(epoll, file, descriptor);
    watch->event = (struct event){event.kinds | POLLERR | POLLHUP, event.data};
    if (events_of(watch))
        notify(watch);
    return 0;
}

/* A watch that reports levels goes to the back of the list, to be looked at again. */
static long collect(struct epoll *epoll, u64 address, long most) {
    long count = 0;
    for (const struct link *first_again = NULL;
         count < most && epoll->listed.first && epoll->listed.first != first_again;) {
        struct watch *watch = LINKED_AT(epoll->listed.first, struct watch, among_listed);
        struct event found = {events_of(watch), watch->event.data};
        if (found.kinds && copy_out(address + count * sizeof found, &found, sizeof found))
            return count ?: -EFAULT;
        count += found.kinds != 0;
        set_listed(watch, false);
        if (found.kinds && watch->event.kinds & ONE_SHOT) {
            watch->event.kinds = 0;
        } else if (found.kinds && !(watch->event.kinds & ON_EDGES)) {
            set_listed(watch, true);
            first_again = first_again ?: &watch->among_listed;
        }
    }
    return count;
}

static long wait(u64 descriptor, u64 address, int most, bool expired, struct vector mask) {
    TRY(mask_signals(mask.buffer, mask.size));
    struct epoll *epoll = epoll_of(FILE_OF_CALL(descriptor));
    if (!epoll || most <= 0)
        return -EINVAL;
    long count = collect(epoll, address, most);
    if (count || expired)
        return count;
    file_wait(&epoll->file, turn_at(&epoll->file));
    return BLOCKED_UNTIL_SIGNAL;
}

SYSTEM_CALL(22, epoll_pwait, u64 descriptor, u64 address, u64 most, u64 milliseconds, u64 mask,
            u64 mask_size) {
    u64 deadline = (int)milliseconds < 0
                       ? NEVER
                       : ticks_now() + (u32)milliseconds * launch.timer_frequency / 1000;
    return wait(descriptor, address, most, call_expires(deadline),
                (struct vector){mask, mask_size});
}

SYSTEM_CALL(441, epoll_pwait2, u64 descriptor, u64 address, u64 most, u64 timeout, u64 mask,
            u64 mask_size) {
    return wait(descriptor, address, most, TRY(call_expires_after(timeout)),
                (struct vector){mask, mask_size});
}

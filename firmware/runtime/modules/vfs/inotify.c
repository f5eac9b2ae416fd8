/* inotify. A watch is called a mark here, since epoll has watches too. */
#include "runtime/modules/vfs/inodes.h"

#define MOST_EVENTS 16384

enum : u32 {
    IN_ALL_EVENTS = 0xfff,
    IN_Q_OVERFLOW = 0x4000,
    IN_IGNORED = 0x8000,
    IN_ONLYDIR = 0x1000000,
    IN_DONT_FOLLOW = 0x2000000,
    IN_EXCL_UNLINK = 0x4000000,
    IN_MASK_CREATE = 0x10000000,
    IN_MASK_ADD = 0x20000000,
    IN_ISDIR = 0x40000000,
    IN_ONESHOT = 0x80000000,
    IN_KNOWN = 0xf700efff,
};

struct inotify {
    struct file file;
    struct tree marks;
    struct list events;
    u32 last_number, event_count, size;
};

struct event {
    struct link link;
    struct notice {
        int mark;
        u32 mask, cookie, name_size;
    } notice;
    char name[];
};

static u64 size_of(const struct event *event) {
    return sizeof event->notice + event->notice.name_size;
}

static void release_event(struct event *event) {
    release(event, sizeof *event + event->notice.name_size);
}

static void queue(struct inotify *inotify, struct notice notice, const struct name *name) {
    if (inotify->event_count >= MOST_EVENTS)
        notice = (struct notice){-1, .mask = IN_Q_OVERFLOW}, name = NULL;
    notice.name_size = name ? align_up(name->size + 1, sizeof notice) : 0;
    struct event *event = allocate(sizeof *event + notice.name_size),
                 *last = LINKED_AT(inotify->events.last, struct event, link);
    event->notice = notice;
    if (name)
        memcpy(event->name, name->text, name->size);
    if (last && size_of(last) == size_of(event) &&
        memcmp(&last->notice, &event->notice, size_of(event)) == 0)
        return release_event(event);
    list_append(&inotify->events, &event->link);
    inotify->event_count++;
    inotify->size += size_of(event);
    file_changed(&inotify->file);
}

static void remove(struct mark *mark) {
    queue(mark->inotify, (struct notice){mark->node.key, .mask = IN_IGNORED}, NULL);
    tree_remove(&mark->inotify->marks, &mark->node);
    list_remove(&mark->inode->marks, &mark->of_inode);
    release(mark, sizeof *mark);
}

static void tell(const struct inode *watched, u32 event, u32 cookie, const struct name *name) {
    each_linked(struct mark, mark, &watched->marks, of_inode) {
        if (!mark->inotify) {
            extra_hooks.folder_changed(mark, event, cookie);
            continue;
        }
        if (!(mark->mask & event & IN_ALL_EVENTS) ||
            (name && !is_listed(name) && mark->mask & IN_EXCL_UNLINK))
            continue;
        queue(mark->inotify, (struct notice){mark->node.key, event, .cookie = cookie}, name);
        if (mark->mask & IN_ONESHOT)
            remove(mark);
    }
}

void notify_self(const struct inode *inode, u32 event) {
    bool says_so = is_folder(inode) && !(event & (IN_DELETE_SELF | IN_MOVE_SELF));
    tell(inode, event | (says_so ? IN_ISDIR : 0), 0, NULL);
}

void notify_folder(const struct name *name, u32 event, u32 cookie) {
    tell(name->folder, event | (is_folder(name->inode) ? IN_ISDIR : 0), cookie, name);
}

void notify(const struct inode *inode, u32 event) {
    if (name_of(inode) && name_of(inode)->folder->marks.first)
        notify_folder(name_of(inode), event, 0);
    if (inode->marks.first)
        notify_self(inode, event);
}

void drop_marks(struct inode *inode) {
    notify_self(inode, IN_DELETE_SELF);
    each_linked(struct mark, mark, &inode->marks, of_inode) remove(mark);
}

static long read_events(struct transfer *transfer) {
    struct inotify *inotify = (struct inotify *)transfer->file;
    each_linked(struct event, event, &inotify->events, link) {
        TRY(size_of(event) > transfer->left
                ? -EINVAL
                : transfer_copy(transfer, &event->notice, size_of(event)));
        list_remove(&inotify->events, &event->link);
        inotify->event_count--;
        inotify->size -= size_of(event);
        release_event(event);
    }
    return transfer->done ? 0 : -EAGAIN;
}

static u64 unread(struct file *file) { return ((struct inotify *)file)->size; }
static u32 poll_inotify(struct file *file) { return unread(file) ? READABLE : 0; }

static void close_inotify(struct file *file) {
    struct inotify *inotify = (struct inotify *)file;
    each_member(struct mark, mark, &inotify->marks, node) remove(mark);
    each_linked(struct event, event, &inotify->events, link) release_event(event);
}

static const struct file_kind inotify_kind = {
    0,           sizeof(struct inotify), .poll = poll_inotify, unread,
    read_events, .close = close_inotify, .name = "inotify"};

SYSTEM_CALL(26, inotify_init1, u64 flags) {
    return (u32)flags & ~(O_NONBLOCK | O_CLOEXEC)
               ? -EINVAL
               : descriptor_add(file_new(&inotify_kind, flags), flags);
}

SYSTEM_CALL(27, inotify_add_watch, u64 descriptor, u64 path, u64 mask) {
    struct inode *inode;
    if (!(u32)mask || (u32)mask & ~IN_KNOWN)
        return -EINVAL;
    struct inotify *inotify = (struct inotify *)FILE_AT(descriptor);
    if (inotify->file.kind != &inotify_kind || (mask & IN_MASK_ADD && mask & IN_MASK_CREATE))
        return -EINVAL;
    TRY(find_inode(&inode, AT_FDCWD, path, mask & IN_DONT_FOLLOW ? AT_SYMLINK_NOFOLLOW : 0));
    if (mask & IN_ONLYDIR && !is_folder(inode))
        return -ENOTDIR;
    each_linked(struct mark, mark, &inode->marks, of_inode) {
        if (mark->inotify != inotify)
            continue;
        if (mask & IN_MASK_CREATE)
            return -EEXIST;
        mark->mask = mask | (mask & IN_MASK_ADD ? mark->mask : 0);
        return mark->node.key;
    }
    struct mark *mark = allocate(sizeof *mark);
    *mark = (struct mark){.inotify = inotify, inode, mask};
    tree_insert(&inotify->marks, &mark->node, ++inotify->last_number);
    list_append(&inode->marks, &mark->of_inode);
    return mark->node.key;
}

SYSTEM_CALL(28, inotify_rm_watch, u64 descriptor, u64 number) {
    struct inotify *inotify = (struct inotify *)FILE_AT(descriptor);
    struct node *found =
        inotify->file.kind == &inotify_kind ? tree_at(&inotify->marks, (u32)number) : NULL;
    if (!found)
        return -EINVAL;
    remove(MEMBER_AT(found, struct mark, node));
    return 0;
}

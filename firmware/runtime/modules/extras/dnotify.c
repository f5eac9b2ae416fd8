/* dnotify: a signal when something happens in a folder. It rides on inotify's marks. */
#include "runtime/modules/extras/extras.h"
#include "runtime/modules/extras/owners.h"
#include "runtime/modules/vfs/inodes.h"

enum : u32 {
    DN_ACCESS = 1,
    DN_MODIFY = 2,
    DN_CREATE = 4,
    DN_DELETE = 8,
    DN_RENAME = 0x10,
    DN_ATTRIB = 0x20,
    DN_MULTISHOT = 0x80000000
};

struct folder_watch {
    struct mark mark;
    struct file *file;
    const void *table; /* of descriptors; closing the file there ends the watch */
    u32 last_cookie;
};

static struct folder_watch *find(const struct file *file, const void *table) {
    each_linked(struct mark, mark, &inode_of(file->inode)->marks, of_inode) {
        struct folder_watch *watch = (struct folder_watch *)mark;
        if (!mark->inotify && watch->file == file && watch->table == table)
            return watch;
    }
    return NULL;
}

static void unwatch_folder(struct file *file, const void *table) {
    struct folder_watch *watch = find(file, table);
    if (watch)
        list_remove(&inode_of(file->inode)->marks, &watch->mark.of_inode);
    release(watch, sizeof *watch);
}

static void folder_changed(struct mark *mark, u32 event, u32 cookie) {
    struct folder_watch *watch = (struct folder_watch *)mark;
    bool stays_inside = event & IN_MOVED_TO && cookie == watch->last_cookie;
    u32 happened = (event & (IN_ACCESS | IN_MODIFY)) | (event & IN_ATTRIB ? DN_ATTRIB : 0) |
                   (event & (IN_CREATE | IN_MOVED_TO) ? DN_CREATE : 0) |
                   (event & (IN_DELETE | IN_MOVED_FROM) ? DN_DELETE : 0) |
                   (stays_inside ? DN_RENAME : 0);
    watch->last_cookie = cookie;
    if (!(mark->mask & happened))
        return;
    signal_message(watch->file);
    if (!(mark->mask & DN_MULTISHOT))
        unwatch_folder(watch->file, watch->table);
}

static long watch_folder(struct file *file, u32 events) {
    if (file->kind != &folder_kind)
        return events & ~DN_MULTISHOT ? -ENOTDIR : 0;
    if (!(events & ~DN_MULTISHOT)) {
        unwatch_folder(file, current->descriptors);
        return 0;
    }
    struct folder_watch *watch = find(file, current->descriptors);
    if (!watch) {
        watch = allocate(sizeof *watch);
        *watch = (struct folder_watch){.file = file, .table = current->descriptors};
        list_append(&inode_of(file->inode)->marks, &watch->mark.of_inode);
    }
    watch->mark.mask |= events;
    claim_signals(file);
    return 0;
}

void start_folder_watches(void) {
    extra_hooks.watch_folder = watch_folder;
    extra_hooks.folder_changed = folder_changed;
    extra_hooks.unwatch_folder = unwatch_folder;
}

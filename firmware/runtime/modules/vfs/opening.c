/* Opening and closing. */
#include "runtime/modules/vfs/generated.h"
#include "runtime/modules/vfs/pipes.h"

#define PATH_FLAGS (O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

void *open_as(const struct file_kind *kind, struct inode *inode, u64 flags) {
    struct file *file = file_new(kind, flags);
    file->inode = object_hold(&inode->object);
    return file;
}

static void count_open(struct file *file, int change) {
    file->is_counted = change > 0;
    inode_of(file->inode)->opens += change;
    inode_of(file->inode)->writers += is_writable(file) ? change : 0;
}

void close_descriptor(struct file *file, const void *table) {
    unlock_ranges(file, table);
    if (extra_hooks.unwatch_folder)
        extra_hooks.unwatch_folder(file, table);
}

void close_inode(struct file *file) {
    unlock_file(file);
    if (inode_of(file->inode)->has_leases)
        extra_hooks.control_lease(file, F_SETLEASE, F_UNLCK);
    if (file->is_counted)
        count_open(file, -1);
    if (!(file->flags & O_PATH))
        notify(inode_of(file->inode), is_writable(file) ? IN_CLOSE_WRITE : IN_CLOSE_NOWRITE);
    object_drop(file->inode);
}

static long open_file(struct file **file, struct inode *inode, u64 flags) {
    if (inode->device)
        return open_device(file, inode, flags);
    if (type_of(inode) == S_IFIFO)
        return open_fifo(file, inode, flags);
    if (is_folder(inode)) {
        if (flags & (O_ACCMODE | O_TRUNC | O_DIRECT))
            return flags & (O_ACCMODE | O_TRUNC) ? -EISDIR : -EINVAL;
        if (is_hosts(inode))
            host_files.fetch(inode);
        *file = open_as(&folder_kind, inode, flags);
    } else if (!is_regular(inode)) {
        return is_link(inode) ? -ELOOP : -ENXIO;
    } else if (is_hosts(inode)) {
        return host_files.open(file, inode, flags);
    } else if (is_generated(inode)) {
        TRY(flags & O_ACCMODE && !inode->generated.template->write ? refuse(EACCES) : 0);
        *file = open_as(&generated_kind, inode, flags);
    } else {
        TRY(flags & (O_ACCMODE | O_TRUNC) ? check_writing(inode) : 0);
        if (inode->has_leases)
            TRY(extra_hooks.break_leases(inode, flags & (O_ACCMODE | O_TRUNC),
                                         !(flags & O_NONBLOCK)));
        *file = open_as(&regular_kind, inode, flags);
        count_open(*file, 1);
        (*file)->object = &inode->object;
        inode->built_in &= !(flags & O_ACCMODE);
    }
    return 0;
}

static long open_inode(struct inode *inode, u64 flags) {
    static const struct file_kind path_kind = {.size = sizeof(struct file)};
    struct file *file;
    if (flags & O_PATH)
        return descriptor_add(open_as(&path_kind, inode, flags), flags);
    TRY(open_file(&file, inode, flags | O_LARGEFILE));
    notify(inode, IN_OPEN);
    long error = file->kind == &regular_kind && flags & O_TRUNC ? resize(inode, 0) : 0;
    if (error) {
        file_drop(file);
        return error;
    }
    if (file->object)
        unpacked(inode);
    return await_other_end(file, flags);
}

static long open_place(const struct place *place, u64 flags) {
    if (current->domain && !(flags & O_PATH)) {
        u32 reading = flags & O_WRONLY ? 0 : MAY_READ,
            writing = (flags ^ flags >> 1) & 1 ? MAY_WRITE : 0;
        TRY(extra_hooks.check_use(place, is_folder(place->inode) ? MAY_LIST : reading | writing));
    }
    return open_inode(place->inode, flags);
}

static long open_unnamed(struct inode *folder, u64 flags, u32 mode) {
    if (is_generated(folder))
        return -EOPNOTSUPP;
    struct inode *inode = name_unlisted(folder, "#", 1, inode_new_in(folder, S_IFREG | mode));
    inode->linkable = !(flags & O_EXCL);
    object_hold(&inode->object);
    long result = open_place(&(struct place){.inode = inode}, flags & ~O_TRUNC);
    object_drop(&inode->object);
    return result;
}

static long open_at(u64 descriptor, u64 path, u64 flags, u32 mode, u32 walk_flags) {
    if (current->held)
        return await_other_end(file_hold(current->held), flags);
    flags |= flags & O_FULL_SYNC ? O_DSYNC : 0;
    bool creates = flags & O_CREAT, must_be_new = creates && flags & O_EXCL;
    if ((creates && flags & O_DIRECTORY) ||
        (flags & O_TMPFILE && !(flags & O_DIRECTORY && flags & O_ACCMODE)))
        return -EINVAL;
    TRY(descriptor_free(0));
    struct place place;
    TRY(locate(&place, descriptor, path,
               walk_flags | (creates ? WALK_TO_CREATE : 0) |
                   (must_be_new || flags & O_NOFOLLOW ? 0 : WALK_FOLLOW)));
    struct inode *inode = place.inode;
    if (!inode) {
        TRY(creates ? check_new(&place, S_IFREG) : -ENOENT);
        place.inode = create_at(&place, S_IFREG | mode);
        return open_place(&place, flags & ~O_TRUNC);
    }
    if (must_be_new || (creates && is_folder(inode)))
        return must_be_new ? -EEXIST : -EISDIR;
    if (flags & O_DIRECTORY && !is_folder(inode))
        return -ENOTDIR;
    return flags & O_TMPFILE ? open_unnamed(inode, flags, mode) : open_place(&place, flags);
}

SYSTEM_CALL(56, openat, u64 descriptor, u64 path, u64 flags, u64 mode) {
    return open_at(descriptor, path, flags & (flags & O_PATH ? PATH_FLAGS : O_ALL), mode & 07777,
                   0);
}

SYSTEM_CALL(437, openat2, u64 descriptor, u64 path, u64 address, u64 size) {
    enum { CONFINING = RESOLVE_BENEATH | RESOLVE_IN_ROOT };
    struct {
        u64 flags, mode, resolve;
    } how;
    TRY(size < sizeof how ? -EINVAL : copy_in_versioned(&how, sizeof how, address, size));
    if (how.flags & ~(u64)(how.flags & O_PATH ? PATH_FLAGS : O_ALL) || how.resolve >= WALK_FOLLOW ||
        how.mode > (how.flags & (O_CREAT | O_TMPFILE) ? 07777 : 0) ||
        (how.resolve & CONFINING) == CONFINING)
        return -EINVAL;
    if (how.resolve & RESOLVE_CACHED && how.flags & (O_TRUNC | O_CREAT | O_TMPFILE))
        return -EAGAIN;
    return open_at(descriptor, path, how.flags, how.mode, how.resolve);
}

SYSTEM_CALL(279, memfd_create, u64 name, u64 flags) {
    enum { CLOSE_ON_EXEC = 1, ALLOW_SEALING = 2, HUGE_PAGES = 4, PREFIX = 6 };
    char text[NAME_MAX] = "memfd:";
    if ((u32)flags & ~(CLOSE_ON_EXEC | ALLOW_SEALING))
        return flags & HUGE_PAGES ? refuse(EINVAL) : -EINVAL;
    long size = string_length(name, sizeof text - PREFIX + 1);
    TRY(size == -ENAMETOOLONG ? -EINVAL : size);
    memcpy(text + PREFIX, (const void *)name, size);
    struct inode *inode = name_unlisted(root, text, PREFIX + size, inode_new(S_IFREG | 0777));
    inode->seals = flags & ALLOW_SEALING ? 0 : SEAL_SEALS;
    long descriptor = TRY(open_inode(inode, O_RDWR | (flags & CLOSE_ON_EXEC ? O_CLOEXEC : 0)));
    count_open(file_at(descriptor), -1); /* so that it can be run */
    return descriptor;
}

static long unsupported(void) { return refuse(EOPNOTSUPP); }

ALSO_SERVES(unsupported, 264, name_to_handle_at);
ALSO_SERVES(privileged, 265, open_by_handle_at);

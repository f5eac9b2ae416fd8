/* Opening files and folders, and what can then be done with them. */
#include "runtime/modules/vfs/inodes.h"
#include "runtime/runtime.h"

static long read_file(struct file *file, u64 buffer, u64 size) {
    size = object_read(file->object, file->position, (void *)buffer, size);
    file->position += size;
    return size;
}

static long write_file(struct file *file, u64 buffer, u64 size) {
    if (file->flags & O_APPEND)
        file->position = file->object->size;
    if (!within(file->position, size, 0, MAX_OBJECT_SIZE))
        return -EFBIG;
    size = object_write(file->object, file->position, (const void *)buffer, size);
    file->position += size;
    inode_of(file->object)->modified = clock_now();
    return size ? (long)size : -ENOSPC;
}

static long read_folder(struct file *file, u64 buffer, u64 size) {
    (void)file, (void)buffer, (void)size;
    return -EISDIR;
}

void describe_file(struct file *file, struct status *status) {
    inode_describe(inode_of(file->object), status);
}

static const struct file_kind regular = {S_IFREG,
                                         sizeof(struct file),
                                         read_file,
                                         write_file,
                                         .describe = describe_file,
                                         .lock = lock_range,
                                         .unlock = drop_locks};
static const struct file_kind folder = {S_IFDIR, sizeof(struct file), read_folder,
                                        .describe = describe_file};

static long resize(struct inode *inode, long size) {
    if (!is_regular(inode) || size < 0)
        return is_folder(inode) ? -EISDIR : -EINVAL;
    if ((u64)size > MAX_OBJECT_SIZE)
        return -EFBIG;
    inode->packed &= size > 0;
    object_resize(&unpacked(inode)->object, size);
    inode->modified = clock_now();
    return 0;
}

static long open_inode(struct inode *inode, u64 flags) {
    if (inode->device)
        return open_device(inode, flags);
    struct file *file = file_new(is_regular(inode) ? &regular : &folder, flags);
    file->object = object_hold(&unpacked(inode)->object);
    return descriptor_add(file, flags);
}

static struct inode *new_file(u64 mode) {
    return inode_new(S_IFREG | (mode & 07777 & ~current->process->mask_of_modes));
}

SYSTEM_CALL(56, openat, u64 descriptor, u64 path, u64 flags, u64 mode) {
    struct place place;
    bool must_be_new = flags & O_CREAT && flags & O_EXCL;
    TRY(locate(&place, descriptor, path, !must_be_new && !(flags & O_NOFOLLOW)));
    struct inode *inode = place.inode;
    if (!inode && flags & O_CREAT && !place.wants_folder)
        return open_inode(name_add(place.folder, place.text, place.size, new_file(mode)), flags);
    if (!inode)
        return flags & O_CREAT ? -EISDIR : -ENOENT;
    if (must_be_new)
        return -EEXIST;
    if (flags & O_DIRECTORY && !is_folder(inode))
        return -ENOTDIR;
    if (flags & O_TMPFILE)
        return open_inode(new_file(mode), flags);
    if (is_link(inode) && !(flags & O_PATH))
        return -ELOOP;
    if (is_folder(inode) && flags & (O_ACCMODE | O_CREAT))
        return -EISDIR;
    if (is_regular(inode) && flags & O_TRUNC)
        resize(inode, 0);
    return open_inode(inode, flags);
}

SYSTEM_CALL(279, memfd_create, u64 name, u64 flags) {
    (void)name;
    return open_inode(new_file(0777), O_RDWR | (flags & 1 ? O_CLOEXEC : 0));
}

SYSTEM_CALL(45, truncate, u64 path, long size) {
    struct inode *inode;
    TRY(find_inode(&inode, AT_FDCWD, path, 0));
    return resize(inode, size);
}

SYSTEM_CALL(46, ftruncate, u64 descriptor, long size) {
    struct file *file = FILE_AT(descriptor);
    return file->kind == &regular && is_writable(file) ? resize(inode_of(file->object), size)
                                                       : -EINVAL;
}

SYSTEM_CALL(47, fallocate, u64 descriptor, u64 mode, long offset, long size) {
    struct file *file = FILE_AT(descriptor);
    if (mode || file->kind != &regular)
        return -EOPNOTSUPP;
    if (offset < 0 || size <= 0)
        return -EINVAL;
    if ((u64)size > memory_left())
        return -ENOSPC;
    TRY(sys_ftruncate(descriptor, max(file->object->size, (u64)offset + size)));
    for (u64 page = align_down(offset, PAGE_SIZE); page < (u64)offset + size; page += PAGE_SIZE)
        if (!object_byte(file->object, page))
            return -ENOSPC;
    return 0;
}

/* Gives how much of the buffer it took, or 0 if it does not fit. */
static u64 list(u64 buffer, u64 room, const struct inode *inode, u64 serial, const char *text) {
    struct __attribute__((packed)) {
        u64 inode, next;
        u16 size;
        u8 type;
    } entry = {inode->number, serial + 1, align_up(sizeof entry + strlen(text) + 1, 8),
               inode->mode >> 12};
    if (entry.size > room)
        return 0;
    memcpy((void *)buffer, &entry, sizeof entry);
    memcpy((void *)(buffer + sizeof entry), text, strlen(text) + 1);
    return entry.size;
}

/* The position is the serial of the next name, so removing names meanwhile skips none. */
SYSTEM_CALL(61, getdents64, u64 descriptor, u64 buffer, u64 size) {
    struct file *file = FILE_AT(descriptor);
    struct inode *inode = inode_of(file->object);
    if (file->kind != &folder || !is_folder(inode))
        return -ENOTDIR;
    size = (u32)size;
    if (!space_touch(buffer, size, PROT_WRITE))
        return -EFAULT;
    u64 used = 0, taken = 1;
    while (taken && file->position < 2) {
        bool up = file->position;
        used += taken =
            list(buffer + used, size - used, up ? parent_of(inode) : inode, up, up ? ".." : ".");
        file->position += taken > 0;
    }
    for (const struct name *name = inode->names; taken && name; name = name->next) {
        if (name->serial < file->position)
            continue;
        used += taken = list(buffer + used, size - used, name->inode, name->serial, name->text);
        file->position = name->serial + (taken > 0);
    }
    return used || taken ? (long)used : -EINVAL;
}

SYSTEM_CALL(71, sendfile, u64 target, u64 source, u64 position_address, u64 size) {
    static const u8 hole[256];
    struct file *from = FILE_AT(source), *to = FILE_AT(target);
    if (!is_readable(from) || !is_writable(to))
        return -EBADF;
    if (from->kind != &regular || !to->kind->write)
        return -EINVAL;
    u64 position = from->position, done = 0;
    if (position_address)
        TRY(copy_in(&position, position_address, sizeof position));
    size = min(size, from->object->size - min(position, from->object->size));
    for (long moved; done < size; done += moved, position += moved) {
        struct page page = pages_find(&from->object->pages, position);
        u64 piece = in_one_page(position, size - done);
        moved = *page.entry ? to->kind->write(to, frame_of(page) + position % page.size, piece)
                            : to->kind->write(to, (u64)hole, min(piece, sizeof hole));
        if (moved < 0 && done == 0)
            return transfer_ended((struct transfer){.file = to, .writing = true}, 0, moved);
        if (moved < 0)
            break;
    }
    if (!position_address)
        from->position = position;
    return copy_out_if_asked(position_address, &position, sizeof position) ?: (long)done;
}

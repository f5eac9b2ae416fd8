/* Regular files. */
#include "runtime/loading/modules.h"
#include "runtime/modules/vfs/inodes.h"
#include "runtime/modules/vfs/pipes.h"

#define WRITE_SEALS (SEAL_WRITE | SEAL_FUTURE_WRITE)

static long read_file(struct file *file, u64 buffer, u64 size) {
    size = object_read(file->object, file->position, (void *)buffer, size);
    file->position += size;
    inode_accessed(file);
    if (size)
        notify(inode_of(file->object), IN_ACCESS);
    return size;
}

static u64 largest_size(void) { return min(limit_of(RLIMIT_FSIZE), MAX_OBJECT_SIZE); }

static long too_large(void) {
    if (largest_size() < MAX_OBJECT_SIZE) {
        need(MODULE_PROCESS);
        hooks.raise(SIGXFSZ);
    }
    return -EFBIG;
}

static long modified(struct inode *inode) {
    inode->built_in = false;
    inode_modified(inode);
    notify(inode, IN_MODIFY);
    return 0;
}

static long write_file(struct file *file, u64 buffer, u64 size) {
    struct inode *inode = inode_of(file->object);
    u64 position = file->flags & O_APPEND ? inode->object.size : file->position;
    if (position >= largest_size())
        return too_large();
    size = min(size, largest_size() - position);
    if (inode->seals & (WRITE_SEALS | (position + size > inode->object.size ? SEAL_GROW : 0)))
        return -EPERM;
    size = object_write(&inode->object, position, (const void *)buffer, size);
    if (!size)
        return -ENOSPC;
    file->position = position + size;
    modified(inode);
    return size;
}

long seek_in(const struct file *file, long offset, enum whence whence, u64 size) {
    if (whence > SEEK_END)
        return -EINVAL;
    long position = (whence == SEEK_SET ? 0 : whence == SEEK_CUR ? file->position : size) + offset;
    return position < 0 ? -EINVAL : position;
}

static long seek_file(struct file *file, long offset, enum whence whence) {
    struct object *object = file->object;
    u64 position = offset;
    if (whence <= SEEK_END)
        return seek_in(file, offset, whence, object->size);
    if (position >= object->size)
        return -ENXIO;
    if (whence == SEEK_DATA)
        return pages_next(&object->pages, &position, object->size, &(struct page){})
                   ? (long)position
                   : -ENXIO;
    while (*pages_find(&object->pages, position).entry)
        position = align_down(position, PAGE_SIZE) + PAGE_SIZE;
    return min(position, object->size);
}

static u64 unread(struct file *file) { return file->object->size - file->position; }

/* Nothing is shared between files, and none has flags or extents. */
static long control_extents(struct file *, u32 request, u64) {
    enum : u32 { FICLONE = 0x40049409, FICLONERANGE = 0x4020940d, FIEMAP = 0xc020660b };
    return request == FICLONE || request == FICLONERANGE || request == FIEMAP ? -EOPNOTSUPP
                                                                              : -ENOTTY;
}

static bool is_write_sealed(struct file *file) {
    return inode_of(file->object)->seals & WRITE_SEALS;
}

const struct file_kind regular_kind = {S_IFREG,
                                       sizeof(struct file),
                                       read_file,
                                       write_file,
                                       .unread = unread,
                                       .seek = seek_file,
                                       .ioctl = control_extents,
                                       .is_write_sealed = is_write_sealed};

long resize(struct inode *inode, long size) {
    u64 old = inode->object.size;
    if ((u64)size > old && (u64)size > largest_size())
        return too_large();
    if (inode->seals & ((u64)size < old ? SEAL_SHRINK : (u64)size > old ? SEAL_GROW : 0))
        return -EPERM;
    inode->packed &= size > 0;
    object_resize(&unpacked(inode)->object, size);
    return modified(inode);
}

SYSTEM_CALL(45, truncate, u64 path, long size) {
    struct inode *inode;
    TRY(size < 0 ? -EINVAL : find_inode(&inode, AT_FDCWD, path, 0));
    if (!is_regular(inode) || is_generated(inode))
        return is_folder(inode) ? -EISDIR : -EINVAL;
    if (is_hosts(inode))
        return host_files.resize(inode, NULL, size);
    TRY(check_writing(inode));
    return (inode->has_leases ? extra_hooks.break_leases(inode, true, true) : 0)
               ?: resize(inode, size);
}

bool is_host_file(const struct file *file) {
    return file->kind->mode == S_IFREG && file->inode && is_hosts(inode_of(file->inode));
}

SYSTEM_CALL(46, ftruncate, u64 descriptor, long size) {
    if (size < 0)
        return -EINVAL;
    struct file *file = FILE_AT(descriptor);
    if (is_host_file(file) && is_writable(file))
        return host_files.resize(inode_of(file->inode), file, size);
    return file->kind == &regular_kind && is_writable(file) ? resize(inode_of(file->object), size)
                                                            : -EINVAL;
}

static long reserve(struct inode *inode, u64 start, u64 end, bool keeps_size) {
    if (end > inode->object.size && (end > largest_size() || inode->seals & SEAL_GROW))
        return end > largest_size() ? too_large() : -EPERM;
    if (end - start > memory_left() + inode->object.pages.resident)
        return -ENOSPC;
    for (u64 page = align_down(start, PAGE_SIZE); page < end; page += PAGE_SIZE)
        if (!object_byte(&inode->object, page))
            return -ENOSPC;
    if (!keeps_size && end > inode->object.size)
        object_resize(&inode->object, end);
    return modified(inode);
}

/* Of the modes, tmpfs has only these two. */
SYSTEM_CALL(47, fallocate, u64 descriptor, u64 mode, long offset, long size) {
    enum { KEEP_SIZE = 1, PUNCH_HOLE = 2 };
    struct file *file = FILE_AT(descriptor);
    bool punches = (u32)mode == (PUNCH_HOLE | KEEP_SIZE);
    if (offset < 0 || size <= 0)
        return -EINVAL;
    if ((u32)mode > KEEP_SIZE && !punches)
        return -EOPNOTSUPP;
    if (!is_writable(file))
        return -EBADF;
    if (is_host_file(file)) /* which has the C library write in its place */
        return -EOPNOTSUPP;
    if (file->kind != &regular_kind)
        return file->kind->mode == S_IFIFO ? -ESPIPE : -ENODEV;
    struct inode *inode = inode_of(file->object);
    u64 end = (u64)offset + size;
    if (!punches)
        return reserve(inode, offset, end, (u32)mode);
    if (inode->seals & WRITE_SEALS)
        return -EPERM;
    object_punch(&inode->object, min(offset, MAX_OBJECT_SIZE), min(end, MAX_OBJECT_SIZE));
    return modified(inode);
}

static bool is_mapped_writable(const struct inode *inode) {
    each_member(struct area, area, &inode->object.mappings, in_object) {
        if (area->shared && !area->never_writable)
            return true;
    }
    return false;
}

/* As under Linux, what memfd_create() gave does not count. */
bool has_writers(const struct inode *inode) {
    return inode->writers || (!is_removed(inode) && is_mapped_writable(inode));
}

long check_writing(const struct inode *inode) {
    if (!inode->has_run)
        return 0;
    each_member(struct process, process, &processes, by_id) {
        if (process->threads.root && (process->program ?: first_program) == &inode->object)
            return -ETXTBSY;
    }
    return 0;
}

static long control_seals(struct file *file, u32 command, u32 seals) {
    if (command == F_ADD_SEALS && !is_writable(file))
        return -EPERM;
    if (file->kind != &regular_kind)
        return -EINVAL;
    struct inode *inode = inode_of(file->object);
    if (command == F_GET_SEALS)
        return inode->seals;
    if (seals >= 2 * SEAL_FUTURE_WRITE || inode->seals & SEAL_SEALS)
        return seals >= 2 * SEAL_FUTURE_WRITE ? -EINVAL : -EPERM;
    if (seals & ~inode->seals & SEAL_WRITE && is_mapped_writable(inode))
        return -EBUSY;
    inode->seals |= seals;
    return 0;
}

long control_file(struct file *file, u32 command, u64 value) {
    switch (command) {
    case F_GETLK ... F_SETLKW:
    case F_OFD_GETLK ... F_OFD_SETLKW: return lock_range(file, command, value);
    case F_SETPIPE_SZ:
    case F_GETPIPE_SZ: return control_pipe(file, command, value);
    case F_ADD_SEALS:
    case F_GET_SEALS: return control_seals(file, command, value);
    case F_GETLEASE:
    case F_SETLEASE: need(MODULE_EXTRAS); return extra_hooks.control_lease(file, command, value);
    case F_NOTIFY: need(MODULE_EXTRAS); return extra_hooks.watch_folder(file, value);
    default: return -EINVAL;
    }
}

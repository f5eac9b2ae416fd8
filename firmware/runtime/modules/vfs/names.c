/* The calls that look at and change names, without opening anything. */
#include "runtime/modules/vfs/inodes.h"
#include "runtime/runtime.h"

static char scratch[PATH_MAX];

static long status_at(struct status *status, u64 descriptor, u64 path, u64 flags) {
    struct inode *inode;
    if (flags & AT_EMPTY_PATH && file_at(descriptor) &&
        (!path || string_length(path, PATH_MAX) == 0)) {
        *status = file_status(file_at(descriptor));
        return 0;
    }
    TRY(find_inode(&inode, descriptor, path, flags));
    inode_describe(inode, status);
    return 0;
}

SYSTEM_CALL(79, newfstatat, u64 descriptor, u64 path, u64 address, u64 flags) {
    struct status status;
    return status_at(&status, descriptor, path, flags) ?: copy_out(address, &status, sizeof status);
}

SYSTEM_CALL(291, statx, u64 descriptor, u64 path, u64 flags, u64 wanted, u64 address) {
    enum { BASIC_FIELDS = 0x7ff };
    (void)wanted;
    struct status status = {0};
    TRY(status_at(&status, descriptor, path, flags));
    struct {
        u32 fields, block_size;
        u64 attributes;
        u32 links, user, group, mode;
        u64 inode, size, blocks, known_attributes;
        struct linux_time accessed, born, changed, modified;
        u32 special[2], device[2];
        u64 unused[14];
    } extended = {BASIC_FIELDS,
                  status.block_size,
                  .links = status.links,
                  .mode = status.mode,
                  .inode = status.inode,
                  .size = status.size,
                  .blocks = status.blocks,
                  .accessed = status.accessed,
                  .changed = status.changed,
                  .modified = status.modified,
                  .device = {0, status.device}};
    return copy_out(address, &extended, sizeof extended);
}

/* Root may read and write anything. */
SYSTEM_CALL(439, faccessat2, u64 descriptor, u64 path, u64 access, u64 flags) {
    struct inode *inode;
    TRY(find_inode(&inode, descriptor, path, flags));
    return access & 1 && !is_folder(inode) && !(inode->mode & 0111) ? -EACCES : 0;
}

SYSTEM_CALL(48, faccessat, u64 descriptor, u64 path, u64 access) {
    return sys_faccessat2(descriptor, path, access, 0);
}

static long locate_new(struct place *place, u64 descriptor, u64 path) {
    return locate(place, descriptor, path, false) ?: place->inode ? -EEXIST : 0;
}

SYSTEM_CALL(34, mkdirat, u64 descriptor, u64 path, u64 mode) {
    struct place place;
    TRY(locate_new(&place, descriptor, path));
    name_add(place.folder, place.text, place.size,
             inode_new(S_IFDIR | (mode & 07777 & ~current->process->mask_of_modes)));
    return 0;
}

SYSTEM_CALL(36, symlinkat, u64 target, u64 descriptor, u64 path) {
    struct place place;
    u64 size = TRY(string_length(target, PATH_MAX));
    TRY(size ? locate_new(&place, descriptor, path) : -ENOENT);
    struct inode *link = name_add(place.folder, place.text, place.size, inode_new(S_IFLNK | 0777));
    if (object_write(&link->object, 0, (const void *)target, size))
        return 0;
    name_remove(link->name);
    return -ENOSPC;
}

SYSTEM_CALL(37, linkat, u64 old_descriptor, u64 old_path, u64 descriptor, u64 path, u64 flags) {
    struct inode *inode;
    struct place place;
    TRY(find_inode(&inode, old_descriptor, old_path,
                   flags & AT_SYMLINK_FOLLOW ? flags : flags | AT_SYMLINK_NOFOLLOW));
    TRY(is_folder(inode) ? -EPERM : locate_new(&place, descriptor, path));
    name_add(place.folder, place.text, place.size, inode);
    return 0;
}

SYSTEM_CALL(78, readlinkat, u64 descriptor, u64 path, u64 buffer, u64 size) {
    struct inode *inode;
    TRY(find_inode(&inode, descriptor, path, AT_SYMLINK_NOFOLLOW));
    if (!is_link(inode) || (int)size <= 0)
        return -EINVAL;
    size = min(size, TRY(link_target(inode, scratch)));
    return copy_out(buffer, scratch, size) ?: (long)size;
}

static long check_removable(const struct place *place, bool as_folder) {
    if (!place->inode)
        return -ENOENT;
    if (is_folder(place->inode) != as_folder)
        return as_folder ? -ENOTDIR : -EISDIR;
    if (!place->name)
        return -EBUSY;
    return as_folder && unpacked(place->inode)->names ? -ENOTEMPTY : 0;
}

SYSTEM_CALL(35, unlinkat, u64 descriptor, u64 path, u64 flags) {
    struct place place;
    TRY(locate(&place, descriptor, path, false));
    TRY(check_removable(&place, flags & AT_REMOVEDIR));
    name_remove(place.name);
    return 0;
}

SYSTEM_CALL(276, renameat2, u64 old_descriptor, u64 old_path, u64 descriptor, u64 path, u64 flags) {
    enum { NO_REPLACING = 1 };
    struct place from, to;
    TRY(locate(&from, old_descriptor, old_path, false));
    TRY(flags & NO_REPLACING ? locate_new(&to, descriptor, path)
                             : locate(&to, descriptor, path, false));
    if (!from.name)
        return from.inode ? -EBUSY : -ENOENT;
    if (from.inode == to.inode)
        return 0;
    struct inode *above = to.folder;
    while (above != from.inode && above->name)
        above = parent_of(above);
    if (above == from.inode || (u32)flags & ~NO_REPLACING)
        return -EINVAL;
    if (to.inode) {
        TRY(check_removable(&to, is_folder(from.inode)));
        name_remove(to.name);
    }
    name_add(to.folder, to.text, to.size, from.inode);
    name_remove(from.name);
    return 0;
}

static long enter_folder(u64 descriptor, u64 path, u64 flags) {
    struct inode *inode;
    TRY(find_inode(&inode, descriptor, path, flags));
    if (!is_folder(inode))
        return -ENOTDIR;
    object_hold(&inode->object);
    object_drop(current->process->folder);
    current->process->folder = &inode->object;
    return 0;
}

SYSTEM_CALL(49, chdir, u64 path) { return enter_folder(AT_FDCWD, path, 0); }
SYSTEM_CALL(50, fchdir, u64 descriptor) { return enter_folder(descriptor, 0, AT_EMPTY_PATH); }

SYSTEM_CALL(17, getcwd, u64 buffer, u64 size) {
    const char *path = path_of(inode_of(current->process->folder) ?: root, scratch);
    if (!path || strlen(path) >= size)
        return path ? -ERANGE : -ENOENT;
    return copy_out(buffer, path, strlen(path) + 1) ?: (long)strlen(path) + 1;
}

static long change_mode(u64 descriptor, u64 path, u64 mode, u64 flags) {
    struct inode *inode;
    TRY(find_inode(&inode, descriptor, path, flags));
    inode->mode = (inode->mode & S_IFMT) | (mode & 07777);
    return 0;
}

SYSTEM_CALL(52, fchmod, u64 descriptor, u64 mode) {
    return change_mode(descriptor, 0, mode, AT_EMPTY_PATH);
}
SYSTEM_CALL(53, fchmodat, u64 descriptor, u64 path, u64 mode) {
    return change_mode(descriptor, path, mode, 0);
}

/* All that there is belongs to root. */
ALSO_SERVES(succeed, 54, fchownat);
ALSO_SERVES(succeed, 55, fchown);

SYSTEM_CALL(166, umask, u64 mask) {
    u32 previous = current->process->mask_of_modes;
    current->process->mask_of_modes = mask & 0777;
    return previous;
}

/* One time stands for all three. */
SYSTEM_CALL(88, utimensat, u64 descriptor, u64 path, u64 address, u64 flags) {
    enum { NOW = (1 << 30) - 1, UNCHANGED = (1 << 30) - 2 };
    struct inode *inode;
    struct linux_time times[2] = {{0}, {0, NOW}};
    TRY(find_inode(&inode, descriptor, path, path ? flags : AT_EMPTY_PATH));
    if (address)
        TRY(copy_in(times, address, sizeof times));
    if (times[1].parts != UNCHANGED)
        inode->modified =
            times[1].parts == NOW ? clock_now() : (u64)TRY(ticks_of(times[1], NANOSECONDS));
    return 0;
}

static long describe_system(u64 address) {
    enum { TMPFS = 0x1021994 };
    u64 free = memory_left() / PAGE_SIZE;
    struct {
        u64 type, block_size, blocks, free, available, files[2], id, longest_name, fragment_size,
            rest[5];
    } system = {TMPFS,
                PAGE_SIZE,
                launch.memory_limit / PAGE_SIZE,
                free,
                free,
                .longest_name = NAME_MAX,
                .fragment_size = PAGE_SIZE};
    return copy_out(address, &system, sizeof system);
}

SYSTEM_CALL(43, statfs, u64 path, u64 address) {
    return sys_faccessat(AT_FDCWD, path, 0) ?: describe_system(address);
}
SYSTEM_CALL(44, fstatfs, u64 descriptor, u64 address) {
    return file_at(descriptor) ? describe_system(address) : -EBADF;
}

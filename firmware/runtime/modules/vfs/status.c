/* The calls that read and change what is known about a file. */
#include "runtime/modules/vfs/inodes.h"

#define ENTRY_SIZE 20 /* what tmpfs counts for each name in a folder */
#define ON_PATHS (AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH)

static u64 pages_of(struct inode *inode) {
    if (!is_regular(inode))
        return 0;
    return (inode->packed || is_hosts(inode) ? align_up(inode->object.size, PAGE_SIZE)
                                             : inode->object.pages.resident) /
           PAGE_SIZE;
}

void inode_describe(struct object *object, struct status *status) {
    struct inode *inode = inode_of(object);
    bool has_entries = is_folder(inode) && !is_generated(inode);
    u64 size =
        has_entries ? ENTRY_SIZE * (2 + unpacked(inode)->entries.by_hash.count) : object->size;
    *status = (struct status){
        .device = inode->mount == MOUNT_NONE ? 0 : 1 + inode->mount,
        .inode = inode->number,
        .mode = inode->mode,
        .links = is_removed(inode) ? 0 : inode->links,
        .user = inode->user,
        .group = inode->group,
        .special = inode->mount == MOUNT_NONE ? 0 : inode->device,
        .size = size,
        .block_size = PAGE_SIZE,
        .blocks = pages_of(inode) * (PAGE_SIZE / 512),
        .accessed = inode->accessed,
        .modified = inode->modified,
        .changed = inode->changed,
    };
}

static long status_at(struct status *status, u64 descriptor, u64 path, u64 flags) {
    struct inode *inode;
    struct file *file = file_of(current, descriptor);
    if (flags & AT_EMPTY_PATH && file && (!path || string_length(path, PATH_MAX) == 0)) {
        *status = file_status(file);
        return 0;
    }
    if ((u32)flags & ~(ON_PATHS | AT_NO_AUTOMOUNT | AT_STATX_SYNC))
        return -EINVAL;
    TRY(find_inode(&inode, descriptor, path, flags));
    inode_describe(&inode->object, status);
    return 0;
}

SYSTEM_CALL(79, newfstatat, u64 descriptor, u64 path, u64 address, u64 flags) {
    struct status status;
    return status_at(&status, descriptor, path, flags) ?: copy_out(address, &status, sizeof status);
}

SYSTEM_CALL(291, statx, u64 descriptor, u64 path, u64 flags, u64 wanted, u64 address) {
    enum { BASIC_FIELDS = 0x7ff, MOUNT_FIELD = 0x1000 };
    struct status status = {0};
    if ((int)wanted < 0 || (flags & AT_STATX_SYNC) == AT_STATX_SYNC)
        return -EINVAL;
    TRY(status_at(&status, descriptor, path, flags));
    struct {
        u32 fields, block_size;
        u64 attributes;
        u32 links, user, group, mode;
        u64 inode, size, blocks, known_attributes;
        struct linux_time accessed, born, changed, modified;
        u32 special[2], device[2];
        u64 mount, unused[13];
    } extended = {BASIC_FIELDS | MOUNT_FIELD,
                  status.block_size,
                  .links = status.links,
                  .user = status.user,
                  .group = status.group,
                  .mode = status.mode,
                  .inode = status.inode,
                  .size = status.size,
                  .blocks = status.blocks,
                  .accessed = status.accessed,
                  .changed = status.changed,
                  .modified = status.modified,
                  .special = {status.special >> 8, status.special & 0xff},
                  .device = {0, status.device},
                  .mount = status.device};
    return copy_out(address, &extended, sizeof extended);
}

/* Root may read anything, and write whatever is stored. */
SYSTEM_CALL(439, faccessat2, u64 descriptor, u64 path, u64 access, u64 flags) {
    enum { EXECUTE = 1, WRITE = 2, ALL = 7 };
    struct inode *inode;
    if ((u32)access > ALL || (u32)flags & ~(ON_PATHS | AT_EACCESS))
        return -EINVAL;
    TRY(find_inode(&inode, descriptor, path, flags));
    if (access & WRITE && is_generated(inode) && !(inode->mode & 0200))
        return -EACCES;
    return access & EXECUTE && !is_folder(inode) && !(inode->mode & 0111) ? -EACCES : 0;
}

SYSTEM_CALL(48, faccessat, u64 descriptor, u64 path, u64 access) {
    return sys_faccessat2(descriptor, path, access, 0);
}

static long find_changeable(struct inode **inode, u64 descriptor, u64 path, u64 flags) {
    if ((u32)flags & ~ON_PATHS)
        return -EINVAL;
    TRY(find_inode(inode, descriptor, path, flags));
    return is_generated(*inode) ? -EPERM : 0;
}

static long changed(struct inode *inode, u32 event) {
    inode->changed = file_time_now();
    notify(inode, event);
    return 0;
}

SYSTEM_CALL(452, fchmodat2, u64 descriptor, u64 path, u64 mode, u64 flags) {
    struct inode *inode;
    TRY(find_changeable(&inode, descriptor, path, flags));
    if (is_link(inode) || !type_of(inode))
        return -EOPNOTSUPP;
    inode->mode = type_of(inode) | (mode & 07777);
    return changed(inode, IN_ATTRIB);
}

SYSTEM_CALL(53, fchmodat, u64 descriptor, u64 path, u64 mode) {
    return sys_fchmodat2(descriptor, path, mode, 0);
}

SYSTEM_CALL(52, fchmod, u64 descriptor, u64 mode) {
    return file_at(descriptor) ? sys_fchmodat2(descriptor, 0, mode, AT_EMPTY_PATH) : -EBADF;
}

SYSTEM_CALL(54, fchownat, u64 descriptor, u64 path, u64 user, u64 group, u64 flags) {
    struct inode *inode;
    TRY(find_changeable(&inode, descriptor, path, flags));
    if (!type_of(inode))
        return -EOPNOTSUPP;
    inode->user = (int)user == -1 ? inode->user : user;
    inode->group = (int)group == -1 ? inode->group : group;
    if (!is_folder(inode))
        inode->mode &= ~(S_ISUID | (inode->mode & 0010 ? S_ISGID : 0));
    return changed(inode, (int)(user & group) == -1 ? 0 : IN_ATTRIB);
}

SYSTEM_CALL(55, fchown, u64 descriptor, u64 user, u64 group) {
    return file_at(descriptor) ? sys_fchownat(descriptor, 0, user, group, AT_EMPTY_PATH) : -EBADF;
}

SYSTEM_CALL(88, utimensat, u64 descriptor, u64 path, u64 address, u64 flags) {
    enum { NOW = (1 << 30) - 1, OMIT = (1 << 30) - 2 };
    struct inode *inode;
    struct linux_time times[2] = {{0, NOW}, {0, NOW}};
    if (address)
        TRY(copy_in(times, address, sizeof times));
    if (times[0].parts == OMIT && times[1].parts == OMIT)
        return 0;
    if (!path && (int)descriptor != AT_FDCWD) {
        TRY((u32)flags ? -EINVAL : file_at(descriptor) ? 0 : -EBADF);
        flags = AT_EMPTY_PATH;
    }
    TRY(find_changeable(&inode, descriptor, path, flags));
    for (const struct linux_time *time = times; time < times + 2; time++)
        if (time->parts != NOW && time->parts != OMIT && (u64)time->parts >= NANOSECONDS)
            return -EINVAL;
    if (!type_of(inode))
        return -EOPNOTSUPP;
    struct linux_time now = file_time_now(), *own[] = {&inode->accessed, &inode->modified};
    for (unsigned index = 0; index < 2; index++)
        if (times[index].parts != OMIT)
            *own[index] = times[index].parts == NOW ? now : times[index];
    return changed(inode, times[0].parts == OMIT   ? IN_MODIFY
                          : times[1].parts == OMIT ? IN_ACCESS
                                                   : IN_ATTRIB);
}

static long describe_system(const struct inode *inode, u64 address) {
    enum { RELATIME = 0x1000, FLAGS_VALID = 0x20, PIPEFS = 0x50495045, SOCKFS = 0x534f434b };
    static const u32 types[] = {0x1021994, 0x9fa0, 0x62656572, 0x9041934};
    bool stored = inode->mount == MOUNT_ROOT, pathless = inode->mount == MOUNT_NONE;
    u64 all = stored ? launch.memory_limit / PAGE_SIZE : 0,
        free = stored ? memory_left() / PAGE_SIZE : 0;
    struct {
        u64 type, block_size, blocks, free, available, files, free_files, id, longest_name,
            fragment_size, flags, unused[4];
    } system = {pathless && type_of(inode) ? type_of(inode) == S_IFIFO ? PIPEFS : SOCKFS
                                           : types[inode->mount],
                PAGE_SIZE,
                all,
                free,
                free,
                all,
                free,
                inode->mount,
                NAME_MAX,
                PAGE_SIZE,
                .flags = FLAGS_VALID | RELATIME};
    return copy_out(address, &system, sizeof system);
}

SYSTEM_CALL(43, statfs, u64 path, u64 address) {
    struct inode *inode;
    TRY(find_inode(&inode, AT_FDCWD, path, 0));
    return describe_system(inode, address);
}

SYSTEM_CALL(44, fstatfs, u64 descriptor, u64 address) {
    return describe_system(inode_for(FILE_OR_PATH_AT(descriptor)), address);
}

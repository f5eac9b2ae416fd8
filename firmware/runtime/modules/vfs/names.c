/* The calls that make, move and remove names. */
#include "runtime/modules/vfs/inodes.h"

long check_new(const struct place *place, u32 type) {
    if (place->inode)
        return -EEXIST;
    if ((place->wants_folder && type != S_IFDIR) || is_removed(place->folder) ||
        is_generated(place->folder))
        return -ENOENT;
    TRY(current->domain && type ? extra_hooks.check_making(place, type) : 0);
    TRY(memory_left() ? 0 : -ENOSPC);
    return is_hosts(place->folder) ? host_files.create(place, type) : 0;
}

static long locate_new(struct place *place, u64 descriptor, u64 path, u32 type) {
    return locate(place, descriptor, path, WALK_TO_NAME) ?: check_new(place, type);
}

static void add(const struct place *place, struct inode *inode, u32 event, u32 cookie) {
    name_add(place->folder, place->text, place->size, inode);
    notify_folder(LINKED_AT(inode->names.last, struct name, of_inode), event, cookie);
}

struct inode *create_at(const struct place *place, u32 mode) {
    struct inode *inode = inode_new_in(place->folder, mode);
    inode->of_host = is_hosts(place->folder);
    add(place, inode, IN_CREATE, 0);
    return inode;
}

SYSTEM_CALL(34, mkdirat, u64 descriptor, u64 path, u64 mode) {
    struct place place;
    TRY(locate_new(&place, descriptor, path, S_IFDIR));
    create_at(&place, S_IFDIR | (mode & 01777));
    return 0;
}

SYSTEM_CALL(33, mknodat, u64 descriptor, u64 path, u64 mode) {
    struct place place;
    u32 type = mode & S_IFMT ?: S_IFREG;
    bool is_device = type == S_IFCHR || type == S_IFBLK;
    if (!is_device && type != S_IFREG && type != S_IFIFO && type != S_IFSOCK)
        return type == S_IFDIR ? -EPERM : -EINVAL;
    TRY(locate_new(&place, descriptor, path, type));
    if (is_device)
        return refuse(EPERM);
    create_at(&place, type | (mode & 07777));
    return 0;
}

SYSTEM_CALL(36, symlinkat, u64 target, u64 descriptor, u64 path) {
    struct place place;
    u64 size = TRY(string_length(target, PATH_MAX));
    TRY(size ? locate_new(&place, descriptor, path, S_IFLNK) : -ENOENT);
    struct inode *link = create_at(&place, S_IFLNK | 0777);
    if (object_write(&link->object, 0, (const void *)target, size))
        return 0;
    name_remove(name_of(link));
    return -ENOSPC;
}

SYSTEM_CALL(37, linkat, u64 old_descriptor, u64 old_path, u64 descriptor, u64 path, u64 flags) {
    struct place from, place;
    if ((u32)flags & ~(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH))
        return -EINVAL;
    TRY(find_place(&from, old_descriptor, old_path,
                   flags & AT_SYMLINK_FOLLOW ? flags : flags | AT_SYMLINK_NOFOLLOW));
    struct inode *inode = from.inode;
    bool elsewhere = inode->mount != MOUNT_ROOT || is_hosts(inode);
    TRY(locate_new(&place, descriptor, path, 0));
    if (elsewhere || is_folder(inode))
        return elsewhere ? -EXDEV : -EPERM;
    if (is_removed(inode) && !inode->linkable)
        return -ENOENT;
    TRY(current->domain ? extra_hooks.check_moving(&from, &place, NAME_LINKED) : 0);
    inode->linkable = false;
    notify_self(inode, IN_ATTRIB);
    add(&place, inode, IN_CREATE, 0);
    return 0;
}

static long check_removable(const struct place *place, bool as_folder) {
    if (is_folder(place->inode) != as_folder)
        return as_folder ? -ENOTDIR : -EISDIR;
    if (is_generated(place->inode) || !place->name)
        return place->name ? -EBUSY : -EPERM;
    if (is_hosts(place->inode)) /* and so the host knows whether it is empty */
        return is_hosts(place->folder) ? 0 : -EBUSY;
    return as_folder && name_from(place->inode, 0) ? -ENOTEMPTY : 0;
}

SYSTEM_CALL(35, unlinkat, u64 descriptor, u64 path, u64 flags) {
    struct place place;
    bool as_folder = flags & AT_REMOVEDIR;
    TRY((u32)flags & ~AT_REMOVEDIR ? -EINVAL : locate(&place, descriptor, path, WALK_TO_NAME));
    if (place.is_dots)
        return !as_folder ? -EISDIR : place.size == 2 ? -ENOTEMPTY : place.size ? -EINVAL : -EBUSY;
    if (!place.inode)
        return -ENOENT;
    TRY(current->domain ? extra_hooks.check_removing(&place) : 0);
    TRY(place.wants_folder && !is_folder(place.inode) ? -ENOTDIR
                                                      : check_removable(&place, as_folder));
    TRY(is_hosts(place.folder) ? host_files.remove(&place, flags) : 0);
    if (!as_folder)
        notify_self(place.inode, IN_ATTRIB);
    notify_folder(place.name, IN_DELETE, 0);
    name_remove(place.name);
    return 0;
}

static bool lies_in(struct inode *inode, const struct inode *folder) {
    while (inode != folder && name_of(inode))
        inode = parent_of(inode);
    return inode == folder;
}

static long check_renaming(const struct place *from, const struct place *to, u32 flags) {
    if (is_generated(to->folder) || is_hosts(from->folder) != is_hosts(to->folder))
        return -EXDEV;
    if (from->is_dots || to->is_dots)
        return !from->is_dots && flags & RENAME_NOREPLACE ? -EEXIST : -EBUSY;
    if (!from->inode || is_removed(to->folder) || (flags & RENAME_EXCHANGE && !to->inode))
        return -ENOENT;
    if (flags & RENAME_NOREPLACE && to->inode)
        return -EEXIST;

    if (lies_in(to->folder, from->inode))
        return -EINVAL;
    if (to->inode && lies_in(from->folder, to->inode))
        return flags & RENAME_EXCHANGE ? -EINVAL : -ENOTEMPTY;
    if ((from->wants_folder && !is_folder(from->inode)) ||
        (to->wants_folder && !is_folder(flags & RENAME_EXCHANGE ? to->inode : from->inode)))
        return -ENOTDIR;
    if (is_generated(from->inode) || (to->inode && is_generated(to->inode)))
        return -EBUSY;
    bool replaces = to->inode && to->inode != from->inode && !(flags & RENAME_EXCHANGE);
    return replaces ? check_removable(to, is_folder(from->inode)) : 0;
}

static void move(const struct place *from, const struct place *to) {
    static u32 cookie;
    notify_folder(from->name, IN_MOVED_FROM, ++cookie);
    add(to, from->inode, IN_MOVED_TO, cookie);
    name_remove(from->name);
    notify_self(from->inode, IN_MOVE_SELF);
}

SYSTEM_CALL(276, renameat2, u64 old_descriptor, u64 old_path, u64 descriptor, u64 path, u64 flags) {
    struct place from, to;
    if ((u32)flags > 7 || (flags & RENAME_EXCHANGE && (u32)flags != RENAME_EXCHANGE))
        return -EINVAL;
    if (flags & RENAME_WHITEOUT)
        return refuse(EPERM);
    /* The walk that follows `from` must not ask the host, whose answer could take that away. */
    u32 cached = host_files.mount ? RESOLVE_CACHED : 0;
    if (cached)
        locate(&to, descriptor, path, WALK_TO_NAME);
    TRY(locate(&from, old_descriptor, old_path, WALK_TO_NAME));
    TRY(is_generated(from.folder) ? -EXDEV : locate(&to, descriptor, path, WALK_TO_NAME | cached));
    TRY(check_renaming(&from, &to, flags));
    if (current->domain)
        TRY(extra_hooks.check_moving(&from, &to,
                                     flags & RENAME_EXCHANGE ? NAMES_EXCHANGED : NAME_MOVED));
    if (from.inode == to.inode)
        return 0;
    TRY(is_hosts(from.folder) ? host_files.rename(&from, &to, flags) : 0);
    move(&from, &to);
    if (flags & RENAME_EXCHANGE) {
        move(&to, &from);
    } else if (to.inode) {
        notify_self(to.inode, IN_ATTRIB);
        name_remove(to.name);
    }
    return 0;
}

SYSTEM_CALL(166, umask, u64 mask) {
    u32 previous = current->context->umask;
    current->context->umask = mask & 0777;
    return previous;
}

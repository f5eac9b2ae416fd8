/* From a path to an inode. */
#include "runtime/modules/vfs/generated.h"

#define MOST_LINKS 40

/* What is left to walk lies at the end, so that a link's target can be put before it. */
static char pending[2 * PATH_MAX];

static long link_target(struct inode *link, char buffer[PATH_MAX]) {
    return is_generated(link) ? generated_target(link, buffer)
                              : (long)object_read(&unpacked(link)->object, 0, buffer, PATH_MAX - 1);
}

/* Takes the next name off `rest`, with the slashes after it. An empty one stands for `top`. */
static long step(struct place *place, char **rest, struct inode *top, u32 flags) {
    struct inode *folder = place->inode;
    if (!folder || !is_folder(folder))
        return folder ? -ENOTDIR : -ENOENT;
    u64 size = 0;
    for (; **rest && **rest != '/'; size++) {
        if (size == NAME_MAX)
            return -ENAMETOOLONG;
        place->text[size] = *(*rest)++;
    }
    place->wants_folder = **rest;
    while (**rest == '/')
        ++*rest;
    place->size = size;
    place->folder = folder;
    place->name = NULL;
    place->is_dots = size <= 2 && memcmp(place->text, "..", size) == 0;
    if (place->is_dots) {
        bool at_top = size == 0 || (size == 2 && folder == top);
        place->inode = at_top ? top : size == 1 ? folder : parent_of(folder);
        return at_top && flags & RESOLVE_BENEATH ? -EXDEV : 0;
    }
    if (is_generated(folder)) {
        place->inode = generated_find(folder, place->text, size);
    } else {
        if (is_hosts(folder) && !(flags & RESOLVE_CACHED))
            host_files.refresh(folder, place->text, size);
        place->name = name_find(folder, place->text, size);
        place->inode = place->name ? place->name->inode : NULL;
    }
    return 0;
}

static long follow(struct place *place, char **rest, u32 flags) {
    struct inode *link = place->inode;
    if (flags & RESOLVE_NO_SYMLINKS || *rest <= pending + PATH_MAX)
        return -ELOOP;
    if (is_generated(link) && link->generated.template->lead) {
        if (flags & (RESOLVE_NO_MAGICLINKS | RESOLVE_BENEATH | RESOLVE_IN_ROOT))
            return flags & RESOLVE_NO_MAGICLINKS ? -ELOOP : -EXDEV;
        const struct thread *owner = thread_of(link->generated.thread);
        if (owner && !may_inspect(current, owner))
            return -EACCES;
        place->inode = generated_lead(link);
        return place->inode ? 0 : -ENOENT;
    }
    if (place->wants_folder)
        *--*rest = '/';
    u64 size = TRY(link_target(link, pending));
    *rest = memmove(*rest - size, pending, size);
    place->inode = place->folder;
    return 0;
}

static long walk(struct place *place, struct inode *start, const char *path, u64 size, u32 flags) {
    if (size == 0)
        return -ENOENT;
    generated_sweep();
    char *rest = memcpy(pending + sizeof pending - 1 - size, path, size);
    struct inode *top = flags & (RESOLVE_BENEATH | RESOLVE_IN_ROOT) ? start : root;
    place->inode = start;
    for (unsigned links = 0; *rest;) {
        TRY(step(place, &rest, top, flags));
        if (!*rest && flags & WALK_TO_NAME)
            return 0;
        if (!*rest && flags & WALK_TO_CREATE && place->wants_folder && !place->is_dots)
            return -EISDIR;
        if (place->inode && is_link(place->inode) && (flags & WALK_FOLLOW || place->wants_folder))
            TRY(++links > MOST_LINKS ? -ELOOP : follow(place, &rest, flags));
        if (flags & RESOLVE_NO_XDEV && place->inode && place->inode->mount != start->mount)
            return -EXDEV;
    }
    return place->inode && place->wants_folder && !is_folder(place->inode) ? -ENOTDIR : 0;
}

struct inode *working_folder(const struct thread *thread) {
    return thread && thread->context && thread->context->folder ? inode_of(thread->context->folder)
                                                                : root;
}

static long inode_at(struct inode **inode, u64 descriptor) {
    *inode = (int)descriptor == AT_FDCWD ? working_folder(current)
                                         : inode_for(FILE_OR_PATH_AT(descriptor));
    return 0;
}

long locate(struct place *place, u64 descriptor, u64 path, u32 walk_flags) {
    u64 size = TRY(string_length(path, PATH_MAX));
    struct inode *start = root;
    if (size && (*(const char *)path != '/' || walk_flags & RESOLVE_IN_ROOT))
        TRY(inode_at(&start, descriptor));
    return walk(place, start, (const char *)path, size, walk_flags);
}

long locate_own(struct place *place, const char *path, u32 walk_flags) {
    return walk(place, working_folder(current), path, strlen(path), walk_flags);
}

long find_place(struct place *place, u64 descriptor, u64 path, u64 flags) {
    place->name = NULL;
    if (flags & AT_EMPTY_PATH && (!path || string_length(path, PATH_MAX) == 0))
        return inode_at(&place->inode, descriptor);
    TRY(locate(place, descriptor, path, flags & AT_SYMLINK_NOFOLLOW ? 0 : WALK_FOLLOW));
    return place->inode ? 0 : -ENOENT;
}

long find_inode(struct inode **inode, u64 descriptor, u64 path, u64 flags) {
    struct place place;
    TRY(find_place(&place, descriptor, path, flags));
    *inode = place.inode;
    return 0;
}

long find_own_path(struct inode **inode, const char *path) {
    struct place place;
    TRY(locate_own(&place, path, WALK_FOLLOW));
    *inode = place.inode;
    return *inode ? 0 : -ENOENT;
}

SYSTEM_CALL(78, readlinkat, u64 descriptor, u64 path, u64 buffer, u64 size) {
    struct inode *inode;
    TRY((int)size <= 0 ? -EINVAL : string_length(path, PATH_MAX));
    TRY(find_inode(&inode, descriptor, path, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH));
    if (!is_link(inode))
        return *(const char *)path ? -EINVAL : -ENOENT;
    size = min((u32)size, TRY(link_target(inode, pending)));
    return copy_out(buffer, pending, size) ?: (long)size;
}

static long enter_folder(struct inode *inode) {
    if (!is_folder(inode))
        return -ENOTDIR;
    object_hold(&inode->object);
    object_drop(current->context->folder);
    current->context->folder = &inode->object;
    return 0;
}

SYSTEM_CALL(49, chdir, u64 path) {
    struct inode *inode;
    TRY(find_inode(&inode, AT_FDCWD, path, 0));
    return enter_folder(inode);
}

SYSTEM_CALL(50, fchdir, u64 descriptor) {
    return enter_folder(inode_for(FILE_OR_PATH_AT(descriptor)));
}

SYSTEM_CALL(17, getcwd, u64 buffer, u64 size) {
    const struct inode *folder = working_folder(current);
    const char *path = path_of(folder, pending);
    if (is_removed(folder) || !path)
        return path ? -ENOENT : -ENAMETOOLONG;
    u64 needed = strlen(path) + 1;
    return needed > size ? -ERANGE : copy_out(buffer, path, needed) ?: (long)needed;
}

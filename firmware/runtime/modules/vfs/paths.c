/* From a path to an inode. */
#include "runtime/modules/vfs/inodes.h"

#define MOST_LINKS 40

/* What is left to walk lies at the end, so that a link's target can be put before it. */
static char pending[2 * PATH_MAX];

long link_target(struct inode *link, char buffer[PATH_MAX]) {
    if (link != own_program_link)
        return object_read(&unpacked(link)->object, 0, buffer, PATH_MAX - 1);
    struct object *program = current->process->program ?: first_program;
    const char *path = program ? path_of(inode_of(program), buffer) : NULL;
    if (!path)
        return -ENOENT;
    u64 size = strlen(path);
    memmove(buffer, path, size + 1);
    return size;
}

/* Takes the next name off `rest`, with the slashes after it. */
static long step(struct place *place, char **rest) {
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
    bool dots = size <= 2 && memcmp(place->text, "..", size) == 0;
    place->name = dots ? NULL : name_find(folder, place->text, size);
    place->inode = size == 0   ? root
                   : !dots     ? place->name ? place->name->inode : NULL
                   : size == 1 ? folder
                               : parent_of(folder);
    return 0;
}

static long walk(struct place *place, struct inode *start, const char *path, u64 size,
                 bool follow) {
    if (size == 0)
        return -ENOENT;
    char *rest = memcpy(pending + sizeof pending - 1 - size, path, size);
    place->inode = *rest == '/' ? root : start;
    for (unsigned links = 0; *rest;) {
        TRY(step(place, &rest));
        if (!place->inode || !is_link(place->inode) || !(follow || place->wants_folder))
            continue;
        if (++links > MOST_LINKS || rest <= pending + PATH_MAX)
            return -ELOOP;
        if (place->wants_folder)
            *--rest = '/';
        size = TRY(link_target(place->inode, pending));
        rest = memmove(rest - size, pending, size);
        place->inode = place->folder;
    }
    if (!place->inode && !place->folder->links)
        return -ENOENT;
    return place->inode && place->wants_folder && !is_folder(place->inode) ? -ENOTDIR : 0;
}

static struct inode *working_folder(void) {
    return current->process->folder ? inode_of(current->process->folder) : root;
}

static long inode_at(struct inode **inode, u64 descriptor) {
    *inode = (int)descriptor == AT_FDCWD ? working_folder() : inode_of(FILE_AT(descriptor)->object);
    return *inode ? 0 : -ENOTDIR;
}

long locate(struct place *place, u64 descriptor, u64 path, bool follow) {
    u64 size = TRY(string_length(path, PATH_MAX));
    struct inode *start = root;
    if (*(const char *)path != '/')
        TRY(inode_at(&start, descriptor));
    return walk(place, start, (const char *)path, size, follow);
}

long find_inode(struct inode **inode, u64 descriptor, u64 path, u64 flags) {
    if (flags & AT_EMPTY_PATH && (!path || string_length(path, PATH_MAX) == 0))
        return inode_at(inode, descriptor);
    struct place place;
    TRY(locate(&place, descriptor, path, !(flags & AT_SYMLINK_NOFOLLOW)));
    *inode = place.inode;
    return *inode ? 0 : -ENOENT;
}

long find_own_path(struct inode **inode, const char *path) {
    struct place place;
    TRY(walk(&place, working_folder(), path, strlen(path), true));
    *inode = place.inode;
    return *inode ? 0 : -ENOENT;
}

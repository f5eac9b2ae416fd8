/* Extended attributes, as tmpfs has them when it is built without access control lists. */
#include "runtime/modules/vfs/inodes.h"

#define LARGEST_VALUE 0x10000

struct attribute {
    struct attribute *next;
    u32 name_size, size; /* the name's counts its NUL */
    char bytes[];        /* the name, and then the value */
};

/* Each call has three forms, whose numbers follow one another. */
enum { FIRST_CALL = 5, BY_PATH = 0, BY_LINK, BY_DESCRIPTOR, FORMS };

static long find_subject(struct inode **inode, u64 subject) {
    u64 form = (cpu->frame.a[7] - FIRST_CALL) % FORMS;
    if (form != BY_DESCRIPTOR)
        return find_inode(inode, AT_FDCWD, subject, form == BY_LINK ? AT_SYMLINK_NOFOLLOW : 0);
    *inode = inode_for(FILE_AT(subject));
    return 0;
}

static long name_size_of(u64 name) {
    long size = string_length(name, NAME_MAX + 1);
    return size == -ENAMETOOLONG || !size ? -ERANGE : size < 0 ? size : size + 1;
}

/* Gives the link to the attribute, or to the list's end. */
static long find(struct attribute ***link, struct inode **inode, u64 subject, u64 name,
                 bool to_change) {
    static const char spaces[][10] = {"user.", "trusted.", "security."};
    u64 size = TRY(name_size_of(name)), space = 0;
    TRY(find_subject(inode, subject));
    while (space < COUNT_OF(spaces) && !starts_with((const char *)name, spaces[space]))
        space++;
    if (space == 0 && !is_regular(*inode) && !is_folder(*inode))
        return to_change ? -EPERM : -ENODATA;
    if (space == COUNT_OF(spaces) || (*inode)->mount != MOUNT_ROOT)
        return -EOPNOTSUPP;
    if (size == strlen(spaces[space]) + 1)
        return -EINVAL;
    *link = &(*inode)->attributes;
    while (**link &&
           ((**link)->name_size != size || memcmp((**link)->bytes, (const void *)name, size) != 0))
        *link = &(**link)->next;
    return size;
}

static void remove(struct attribute **link) {
    struct attribute *attribute = *link;
    *link = attribute->next;
    release(attribute, sizeof *attribute + attribute->name_size + attribute->size);
}

void drop_attributes(struct inode *inode) {
    while (inode->attributes)
        remove(&inode->attributes);
}

static long changed(struct inode *inode) {
    inode->changed = file_time_now();
    notify(inode, IN_ATTRIB);
    return 0;
}

SYSTEM_CALL(5, setxattr, u64 subject, u64 name, u64 value, u64 size, u64 flags) {
    enum { CREATE = 1, REPLACE = 2 };
    struct attribute **link;
    struct inode *inode;
    TRY((u32)flags > (CREATE | REPLACE) ? -EINVAL : name_size_of(name));
    TRY(size > LARGEST_VALUE ? -E2BIG : space_touch(value, size, PROT_READ) ? 0 : -EFAULT);
    u64 name_size = TRY(find(&link, &inode, subject, name, true));
    if (flags & (*link ? CREATE : REPLACE))
        return *link ? -EEXIST : -ENODATA;
    struct attribute *attribute = try_allocate(sizeof *attribute + name_size + size);
    if (!attribute)
        return -ENOSPC;
    if (*link)
        remove(link);
    *attribute = (struct attribute){*link, name_size, size};
    memcpy(attribute->bytes, (const void *)name, name_size);
    memcpy(attribute->bytes + name_size, (const void *)value, size);
    *link = attribute;
    return changed(inode);
}

SYSTEM_CALL(8, getxattr, u64 subject, u64 name, u64 value, u64 room) {
    struct attribute **link;
    struct inode *inode;
    u64 name_size = TRY(find(&link, &inode, subject, name, false));
    if (!*link)
        return -ENODATA;
    if (room)
        TRY(room < (*link)->size ? -ERANGE
                                 : copy_out(value, (*link)->bytes + name_size, (*link)->size));
    return (*link)->size;
}

SYSTEM_CALL(11, listxattr, u64 subject, u64 list, u64 room) {
    struct inode *inode;
    TRY(find_subject(&inode, subject));
    u64 used = 0;
    for (const struct attribute *each = inode->attributes; each; each = each->next) {
        if (room)
            TRY(used + each->name_size > room
                    ? -ERANGE
                    : copy_out(list + used, each->bytes, each->name_size));
        used += each->name_size;
    }
    return used;
}

SYSTEM_CALL(14, removexattr, u64 subject, u64 name) {
    struct attribute **link;
    struct inode *inode;
    TRY(find(&link, &inode, subject, name, true));
    if (!*link)
        return -ENODATA;
    remove(link);
    return changed(inode);
}

ALSO_SERVES(sys_setxattr, 6, lsetxattr);
ALSO_SERVES(sys_setxattr, 7, fsetxattr);
ALSO_SERVES(sys_getxattr, 9, lgetxattr);
ALSO_SERVES(sys_getxattr, 10, fgetxattr);
ALSO_SERVES(sys_listxattr, 12, llistxattr);
ALSO_SERVES(sys_listxattr, 13, flistxattr);
ALSO_SERVES(sys_removexattr, 15, lremovexattr);
ALSO_SERVES(sys_removexattr, 16, fremovexattr);

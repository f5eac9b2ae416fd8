/* Open folders. The position is the serial of the next name, so removing names meanwhile skips
 * none. */
#include "runtime/modules/vfs/generated.h"

static long read_folder(struct transfer *) { return -EISDIR; }

static long seek_folder(struct file *file, long offset, enum whence whence) {
    return whence > SEEK_CUR ? -EINVAL : seek_in(file, offset, whence, 0);
}

const struct file_kind folder_kind = {S_IFDIR, sizeof(struct file), .transfer = read_folder,
                                      .seek = seek_folder};

/* The first from `*position` on, which it moves there; or one with no inode. */
static struct entry {
    const struct inode *inode;
    const char *text;
} entry_from(struct inode *folder, u64 *position) {
    if (*position < 2)
        return *position ? (struct entry){parent_of(folder), ".."} : (struct entry){folder, "."};
    if (is_generated(folder)) {
        generated_sweep();
        const struct inode *inode = generated_from(folder, position);
        return (struct entry){
            inode, inode ? CONTAINER_OF(inode->names.first, struct name, of_inode)->text : ""};
    }
    const struct name *name = name_from(folder, *position);
    if (!name)
        return (struct entry){NULL, ""};
    *position = name->by_serial.key;
    return (struct entry){name->inode, name->text};
}

SYSTEM_CALL(61, getdents64, u64 descriptor, u64 buffer, u64 size) {
    struct file *file = FILE_AT(descriptor);
    if (file->kind != &folder_kind)
        return -ENOTDIR;
    struct inode *folder = inode_of(file->inode);
    if (is_removed(folder))
        return -ENOENT;
    inode_accessed(file);
    notify(folder, IN_ACCESS);
    long used = 0;
    for (struct entry entry; (entry = entry_from(folder, &file->position)).inode;
         file->position++) {
        u64 length = strlen(entry.text) + 1;
        struct __attribute__((packed)) {
            u64 inode, next;
            u16 size;
            u8 type;
        } head = {entry.inode->number, file->position + 1, align_up(sizeof head + length, 8),
                  entry.inode->mode >> 12};
        if (used + head.size > (u32)size)
            return used ?: -EINVAL;
        if (!space_touch(buffer + used, head.size, PROT_WRITE))
            return used ?: -EFAULT;
        memcpy((void *)(buffer + used), &head, sizeof head);
        memcpy((void *)(buffer + used + sizeof head), entry.text, length);
        used += head.size;
    }
    return used;
}

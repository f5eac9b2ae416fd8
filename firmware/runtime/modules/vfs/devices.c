/* What lies in /dev. */
#include "runtime/modules/vfs/inodes.h"
#include "runtime/runtime.h"

static long read_device(struct file *file, u64 buffer, u64 size) {
    switch (inode_of(file->object)->device) {
    case DEVICE_ZERO: memset((void *)buffer, 0, size); return size;
    case DEVICE_RANDOM: fill_random((u8 *)buffer, size); return size;
    default: return 0;
    }
}

static long discard(struct file *file, u64 buffer, u64 size) {
    (void)file, (void)buffer;
    return size;
}

long open_device(struct inode *inode, u64 flags) {
    static const struct file_kind device = {S_IFCHR, sizeof(struct file), read_device, discard,
                                            .describe = describe_file};
    struct file *file;
    if (inode->device <= DEVICE_STDERR) {
        file = FILE_AT(inode->device - DEVICE_STDIN);
        file->users++;
    } else {
        file = file_new(&device, flags);
        file->object = object_hold(&inode->object);
    }
    return descriptor_add(file, flags);
}

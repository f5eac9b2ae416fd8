/* What lies in /dev. */
#include "runtime/designs/design.h"
#include "runtime/modules/vfs/terminals.h"
#include "runtime/runtime.h"

const struct design_device *added_devices;

static long read_device(struct file *file, u64 buffer, u64 size) {
    switch (inode_of(file->inode)->device) {
    case DEVICE_FULL:
    case DEVICE_ZERO: memset((void *)buffer, 0, size); return size;
    case DEVICE_URANDOM:
    case DEVICE_RANDOM: fill_random((u8 *)buffer, size); return size;
    default: return 0;
    }
}

static long write_device(struct file *file, u64, u64 size) {
    return inode_of(file->inode)->device == DEVICE_FULL ? -ENOSPC : (long)size;
}

long seek_nowhere(struct file *, long, enum whence) { return 0; }
static u32 poll_random(struct file *) { return READABLE; }

[[gnu::weak]] const struct design_device *design_devices(void) { return NULL; }

static const struct file_kind *kind_of(enum device device) {
    static const struct file_kind plain = DEVICE_KIND(read_device, write_device),
                                  zeros =
                                      DEVICE_KIND(read_device, write_device, .maps_zeros = true),
                                  random =
                                      DEVICE_KIND(read_device, write_device, .poll = poll_random);
    for (const struct design_device *each = added_devices; each && each->name; each++)
        if (each->number == device)
            return &each->kind;
    return device == DEVICE_ZERO ? &zeros : device == DEVICE_RANDOM ? &random : &plain;
}

long open_device(struct file **file, struct inode *inode, u64 flags) {
    switch (inode->device) {
    case DEVICE_STDIN ... DEVICE_STDERR:
        *file = stream_new(inode->device - DEVICE_STDIN, flags);
        (*file)->inode = object_hold(&inode->object);
        return 0;
    case DEVICE_TTY:
    case DEVICE_PTMX:
    case DEVICE_PTS ... DEVICE_LAST_PTS: return open_terminal(file, inode, flags);
    case DEVICE_DISK:
        TRY(disk_start(inode));
        *file = open_as(&disk_kind, inode, flags);
        (*file)->object = &inode->object;
        return 0;
    default:
        TRY(flags & O_DIRECT ? -EINVAL : 0);
        *file = open_as(kind_of(inode->device), inode, flags);
        return 0;
    }
}

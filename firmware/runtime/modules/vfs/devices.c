/* What lies in /dev. */
#include "common/guest.h"
#include "runtime/modules/vfs/terminals.h"
#include "runtime/runtime.h"

static _Alignas(sizeof(struct report)) struct report report; /* for the nonce last written */

static long read_report(void *buffer, u64 size) {
    u64 place = physical_address((u64)&report);
    if (size < sizeof report)
        return -EINVAL;
    if (monitor_call(GUEST_REPORT, place + offsetof(struct report, nonce), place).error)
        return -EOPNOTSUPP;
    memcpy(buffer, &report, sizeof report);
    return sizeof report;
}

static long read_device(struct file *file, u64 buffer, u64 size) {
    switch (inode_of(file->inode)->device) {
    case DEVICE_FULL:
    case DEVICE_ZERO: memset((void *)buffer, 0, size); return size;
    case DEVICE_URANDOM:
    case DEVICE_RANDOM: fill_random((u8 *)buffer, size); return size;
    case DEVICE_ENTROPY: return fill_secret((u8 *)buffer, size) ? (long)size : -EIO;
    case DEVICE_REPORT: return read_report((void *)buffer, size);
    default: return 0;
    }
}

static long write_device(struct file *file, u64 buffer, u64 size) {
    enum device device = inode_of(file->inode)->device;
    if (device != DEVICE_REPORT)
        return device == DEVICE_FULL ? -ENOSPC : (long)size;
    if (size != sizeof report.nonce)
        return -EINVAL;
    memcpy(report.nonce, (const void *)buffer, size);
    return size;
}

static long stay(struct file *, long, enum whence) { return 0; }
static u32 poll_random(struct file *) { return READABLE; }

#define DEVICE_KIND(...)                                                                           \
    {S_IFCHR, sizeof(struct file), read_device, write_device, .seek = stay, __VA_ARGS__}

long open_device(struct file **file, struct inode *inode, u64 flags) {
    static const struct file_kind plain = DEVICE_KIND(), zeros = DEVICE_KIND(.maps_zeros = true),
                                  random = DEVICE_KIND(.poll = poll_random);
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
        *file = open_as(inode->device == DEVICE_ZERO     ? &zeros
                        : inode->device == DEVICE_RANDOM ? &random
                                                         : &plain,
                        inode, flags);
        return 0;
    }
}

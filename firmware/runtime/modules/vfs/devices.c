/* What lies in /dev. */
#include "common/guest.h"
#include "runtime/modules/vfs/inodes.h"
#include "runtime/runtime.h"

static _Alignas(sizeof(struct report)) struct report report; /* for the nonce last written */

static long read_entropy(u8 *bytes, u64 size) {
    for (u64 done = 0; done < size; done += sizeof(u64)) {
        u64 word = monitor_call(ZION_RANDOM).value;
        memcpy(bytes + done, &word, min(size - done, sizeof word));
    }
    return size;
}

static long read_report(void *buffer, u64 size) {
    u64 place = physical_address((u64)&report);
    if (size < sizeof report)
        return -EINVAL;
    if (monitor_call(ZION_REPORT, place + offsetof(struct report, nonce), place).error)
        return -EOPNOTSUPP;
    memcpy(buffer, &report, sizeof report);
    return sizeof report;
}

static long read_device(struct file *file, u64 buffer, u64 size) {
    switch (inode_of(file->object)->device) {
    case DEVICE_ZERO: memset((void *)buffer, 0, size); return size;
    case DEVICE_RANDOM: fill_random((u8 *)buffer, size); return size;
    case DEVICE_ENTROPY: return read_entropy((u8 *)buffer, size);
    case DEVICE_REPORT: return read_report((void *)buffer, size);
    default: return 0;
    }
}

static long write_device(struct file *file, u64 buffer, u64 size) {
    if (inode_of(file->object)->device != DEVICE_REPORT)
        return size;
    if (size != sizeof report.nonce)
        return -EINVAL;
    memcpy(report.nonce, (const void *)buffer, size);
    return size;
}

long open_device(struct inode *inode, u64 flags) {
    static const struct file_kind device = {S_IFCHR, sizeof(struct file), read_device, write_device,
                                            .describe = describe_file};
    struct file *file;
    if (inode->device <= DEVICE_STDERR) {
        file = FILE_AT(inode->device - DEVICE_STDIN);
        file->users++;
    } else {
        TRY(inode->device == DEVICE_DISK ? disk_start(inode) : 0);
        file = file_new(inode->device == DEVICE_DISK ? &disk_kind : &device, flags);
        file->object = object_hold(&inode->object);
    }
    return descriptor_add(file, flags);
}

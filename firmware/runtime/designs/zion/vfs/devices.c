/* A confidential guest's devices that the monitor serves: /dev/report and /dev/hwrng. */
#include "common/virtualization/guest.h"
#include "runtime/designs/design.h"
#include "runtime/modules/vfs/inodes.h"
#include "runtime/runtime.h"

static _Alignas(sizeof(struct report)) struct report report; /* for the nonce last written */

static long read_report(struct file *, u64 buffer, u64 size) {
    u64 place = physical_address((u64)&report);
    if (size < sizeof report)
        return -EINVAL;
    if (monitor_call(GUEST_REPORT, place + offsetof(struct report, nonce), place).error)
        return -EOPNOTSUPP;
    memcpy((void *)buffer, &report, sizeof report);
    return sizeof report;
}

static long write_nonce(struct file *, u64 buffer, u64 size) {
    if (size != sizeof report.nonce)
        return -EINVAL;
    memcpy(report.nonce, (const void *)buffer, size);
    return size;
}

static long read_entropy(struct file *, u64 buffer, u64 size) {
    return fill_secret((u8 *)buffer, size) ? (long)size : -EIO;
}

const struct design_device *design_devices(void) {
    static const struct design_device devices[] = {
        {"hwrng", 0444, DEVICE(10, 183), DEVICE_KIND(read_entropy, NULL)},
        {"report", 0666, DEVICE(10, 126), DEVICE_KIND(read_report, write_nonce)},
        {}};
    /* A process of the host has neither. */
    return monitor_call(CALL_OFFERS).value & OFFERS_TRUST ? devices : NULL;
}

#include "monitor/core/memory/mmio.h"

#include "monitor/core/design.h"
#include "monitor/core/host_view.h"
#include "monitor/core/support/harts.h"
#include "teesim/marks.h"

#define CLINT ((struct span){CLINT_BASE, 0xc0000})

struct device devices[MAX_DEVICES];
static u64 slots_used;

#define each_device(device)                                                                        \
    for (struct device * (device) = devices; (device) < devices + slots_used; (device)++)

/* A page table cannot tell frame 0 from a hole. */
static bool may_be_device(struct span span) {
    return within(span.base, span.size, PAGE_SIZE, MONITOR_BASE) && !overlap(span, CLINT);
}

bool host_has_device(struct span span) {
    each_device(device) {
        if (device->owner && overlap(device->span, span))
            return false;
    }
    return may_be_device(span);
}

const struct device *device_of(const struct enclave *enclave, struct span span) {
    each_device(device) {
        if (device->owner == enclave &&
            within(span.base, span.size, device->span.base, end_of(device->span)))
            return device;
    }
    return NULL;
}

long give_device(struct enclave *enclave, struct span span) {
    if (!design.gain_device)
        return SBI_NOT_SUPPORTED;
    if (span.size == 0 || (span.base | span.size) % PAGE_SIZE)
        return SBI_INVALID_PARAMETER;
    if (!may_be_device(span))
        return SBI_INVALID_ADDRESS;
    if (!host_has_device(span))
        return SBI_DENIED;
    u64 slot = 0;
    while (slot < MAX_DEVICES && devices[slot].owner)
        slot++;
    if (slot == MAX_DEVICES)
        return SBI_FAILED;

    harts_hold(enclave->harts);
    host_view_forget();
    mark_offer(span.base, span.size, MARK_HOST);
    mark_owner(span.base, span.size, enclave->id);
    devices[slot] = (struct device){span, enclave};
    slots_used = max(slots_used, slot + 1);
    design.gain_device(enclave, slot);
    harts_release(enclave->harts);
    return SBI_OK;
}

void release_devices(const struct enclave *enclave) {
    each_device(device) {
        if (device->owner != enclave)
            continue;
        mark_offer(device->span.base, device->span.size, enclave->id);
        mark_owner(device->span.base, device->span.size, MARK_HOST);
        device->owner = NULL;
    }
}

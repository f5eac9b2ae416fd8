/* A guest's way to its devices. The host can reach only the shared half, so all that a device sees
 * is copied through there, and nothing that is read there is trusted. */
#pragma once

#include "common/messages/virtqueue.h"
#include "common/virtualization/guest.h"
#include "runtime/memory/heap.h"

#define DEVICE_WINDOW (RUNTIME_BASE + (1UL << 34))
#define BOUNCE_WINDOW (DEVICE_WINDOW + MEGAPAGE_SIZE)

/* Each driver's part. */
#define DISK_BOUNCE BOUNCE_WINDOW
#define NET_BOUNCE (BOUNCE_WINDOW + 0x40000)

static inline u64 shared_address(const volatile void *place) {
    return GUEST_SHARED + ((u64)place - BOUNCE_WINDOW);
}

/* Gives its registers, or NULL if the machine has no such device. */
static inline volatile u32 *open_virtio(u64 base, enum virtio_kind kind, u32 features) {
    struct mapping devices = {align_down(base, MEGAPAGE_SIZE), MEGAPAGE_SIZE};
    if (!port_map(0, DEVICE_WINDOW, devices, PROT_WRITE) ||
        !port_map(0, BOUNCE_WINDOW, (struct mapping){GUEST_SHARED, MEGAPAGE_SIZE}, PROT_WRITE))
        out_of_tables();
    volatile u32 *device = (u32 *)(DEVICE_WINDOW + (base - devices.frame));
    return virtio_begin(device, kind, features) ? device : NULL;
}

static inline struct virtqueue open_queue(volatile u32 *device, u32 number, struct rings *rings) {
    return virtio_add_queue(device, number, rings, shared_address(rings));
}

static inline struct virtio_used run_request(volatile u32 *device, u32 number,
                                             struct virtqueue *queue,
                                             const struct virtio_descriptor *pieces, u64 count) {
    virtio_offer(queue, 0, pieces, count);
    device[VIRTIO_NOTIFY] = number;
    while (!virtio_has_news(queue))
        monitor_call(CALL_PAUSE);
    return virtio_take(queue);
}

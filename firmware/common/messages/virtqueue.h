/* A driver's side of virtio, for the host's real devices and for a guest's. */
#pragma once

#include "common/riscv.h"
#include "teesim/virtio.h"

#define QUEUE_LENGTH 64

struct virtqueue {
    volatile struct rings {
        struct virtio_descriptor descriptors[QUEUE_LENGTH];
        u16 available_flags, available_count, available[QUEUE_LENGTH];
        _Alignas(64) u16 used_flags;
        u16 used_count;
        struct virtio_used used[QUEUE_LENGTH];
    } *rings;
    u16 offered, seen; /* its own counts, since the device can change the rings' */
};

/* Fails unless there is such a device. */
static inline bool virtio_begin(volatile u32 *device, enum virtio_kind kind, u32 features) {
    if (device[VIRTIO_VERSION] != 2 || device[VIRTIO_KIND] != kind)
        return false;
    device[VIRTIO_STATUS] = 0;
    device[VIRTIO_STATUS] = VIRTIO_FOUND;
    device[VIRTIO_OFFERED_WORD] = device[VIRTIO_TAKEN_WORD] = 0;
    device[VIRTIO_TAKEN_FEATURES] = features & device[VIRTIO_OFFERED_FEATURES];
    device[VIRTIO_TAKEN_WORD] = 1;
    device[VIRTIO_TAKEN_FEATURES] = 1 << (VIRTIO_IS_MODERN - 32);
    device[VIRTIO_STATUS] = VIRTIO_FOUND | VIRTIO_FEATURES_AGREED;
    return device[VIRTIO_STATUS] & VIRTIO_FEATURES_AGREED;
}

static inline void virtio_set_address(volatile u32 *device, enum virtio_register low, u64 address) {
    device[low] = address;
    device[low + 1] = address >> 32;
}

/* `address` is where the device finds the rings. */
static inline struct virtqueue virtio_add_queue(volatile u32 *device, u32 number, void *rings,
                                                u64 address) {
    memset(rings, 0, sizeof(struct rings));
    device[VIRTIO_QUEUE] = number;
    device[VIRTIO_QUEUE_LENGTH] = QUEUE_LENGTH;
    virtio_set_address(device, VIRTIO_DESCRIPTORS, address);
    virtio_set_address(device, VIRTIO_AVAILABLE, address + offsetof(struct rings, available_flags));
    virtio_set_address(device, VIRTIO_USED, address + offsetof(struct rings, used_flags));
    device[VIRTIO_QUEUE_READY] = 1;
    return (struct virtqueue){rings, 0, 0};
}

static inline void virtio_start(volatile u32 *device) {
    device[VIRTIO_STATUS] = VIRTIO_FOUND | VIRTIO_FEATURES_AGREED | VIRTIO_DRIVEN;
}

static inline u64 virtio_disk_size(const volatile u32 *device) {
    return ((u64)device[VIRTIO_DISK_SECTORS + 1] << 32 | device[VIRTIO_DISK_SECTORS]) *
           VIRTIO_SECTOR;
}

static inline struct virtio_descriptor for_device(u64 address, u64 size, bool device_writes) {
    return (struct virtio_descriptor){address, size, device_writes ? VIRTIO_DEVICE_WRITES : 0, 0};
}

/* As one request, in the descriptors from `head` on. Later pieces without a size are left out. */
static inline void virtio_offer(struct virtqueue *queue, u16 head,
                                const struct virtio_descriptor *pieces, u64 count) {
    u16 next = head;
    for (const struct virtio_descriptor *piece = pieces; piece < pieces + count; piece++) {
        if (piece > pieces && !piece->size)
            continue;
        queue->rings->descriptors[next] = (struct virtio_descriptor){
            piece->address, piece->size, piece->flags | VIRTIO_CONTINUES, next + 1};
        next++;
    }
    queue->rings->descriptors[next - 1].flags &= ~VIRTIO_CONTINUES;
    queue->rings->available[queue->offered++ % QUEUE_LENGTH] = head;
    fence_all();
    queue->rings->available_count = queue->offered;
    fence_all();
}

static inline bool virtio_has_news(const struct virtqueue *queue) {
    return queue->seen != queue->rings->used_count;
}

static inline struct virtio_used virtio_take(struct virtqueue *queue) {
    fence_all();
    struct virtio_used used = queue->rings->used[queue->seen++ % QUEUE_LENGTH];
    used.head %= QUEUE_LENGTH;
    return used;
}

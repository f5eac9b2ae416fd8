/* Virtio's MMIO transport and split queues. A device can reach only the guest's shared half. */
#include <linux/virtio_config.h>
#include <linux/virtio_mmio.h>
#include <linux/virtio_ring.h>

#include "host/linux/vmm/vmm.h"

#include "teesim/virtio.h"

/* The second makes Linux's drivers use its DMA layer, and with that its bounce buffers. */
#define TRANSPORT_FEATURES (1UL << VIRTIO_F_VERSION_1 | 1UL << VIRTIO_F_ACCESS_PLATFORM)

enum { DESCRIPTORS, AVAILABLE, USED };

static void *in_shared(const struct guest *guest, u64 address, u64 size) {
    if (!within(address, size, GUEST_SHARED, GUEST_SHARED + guest->shared_size))
        guest_fail(guest, "it gave a device 0x%lx, which is not in its shared half", address);
    return guest->shared + (address - GUEST_SHARED);
}

static volatile struct vring_avail *available(const struct device *device, u32 number) {
    const struct queue *queue = &device->transport.queues[number];
    return in_shared(device->guest, queue->addresses[AVAILABLE],
                     sizeof(struct vring_avail) + queue->length * sizeof(u16));
}

static volatile struct vring_used *used(const struct device *device, u32 number) {
    const struct queue *queue = &device->transport.queues[number];
    return in_shared(device->guest, queue->addresses[USED],
                     sizeof(struct vring_used) + queue->length * sizeof(struct vring_used_elem));
}

static bool is_live(const struct device *device, u32 number) {
    return device->transport.status & VIRTIO_CONFIG_S_DRIVER_OK &&
           device->transport.queues[number].ready;
}

bool virtio_peek(struct device *device, u32 number, struct chain *next) {
    const struct queue *queue = &device->transport.queues[number];
    if (!is_live(device, number) || available(device, number)->idx == queue->taken)
        return false;
    fence_all();
    const volatile struct vring_desc *table = in_shared(
        device->guest, queue->addresses[DESCRIPTORS], queue->length * sizeof(struct vring_desc));
    next->head = available(device, number)->ring[queue->taken % queue->length];
    next->readable = next->count = 0;
    for (struct vring_desc piece = {.flags = VRING_DESC_F_NEXT, .next = next->head};
         piece.flags & VRING_DESC_F_NEXT;) {
        if (piece.next >= queue->length || next->count == LONGEST_QUEUE)
            guest_fail(device->guest, "it gave a device a malformed queue");
        piece = table[piece.next];
        next->pieces[next->count++] =
            (struct iovec){in_shared(device->guest, piece.addr, piece.len), piece.len};
        if (!(piece.flags & VRING_DESC_F_WRITE))
            next->readable = next->count;
    }
    return true;
}

void virtio_hand_back(struct device *device, u32 number, const struct chain *next, u64 written) {
    struct queue *queue = &device->transport.queues[number];
    volatile struct vring_used *ring = used(device, number);
    ring->ring[queue->taken % queue->length] = (struct vring_used_elem){next->head, written};
    fence_all();
    ring->idx = ++queue->taken;
}

static void set_interrupts(struct device *device, u32 interrupts) {
    device->transport.interrupts = interrupts;
    plic_set(device->guest, device->source, interrupts);
}

void virtio_interrupt(struct device *device, u32 number) {
    fence_all();
    if (!(available(device, number)->flags & VRING_AVAIL_F_NO_INTERRUPT))
        set_interrupts(device, VIRTIO_MMIO_INT_VRING);
}

void virtio_ask_for_notice(struct device *device, u32 number, bool wanted) {
    if (is_live(device, number))
        used(device, number)->flags = wanted ? 0 : VRING_USED_F_NO_NOTIFY;
    fence_all();
}

static struct queue *selected(struct transport *transport) {
    return transport->selected < COUNT_OF(transport->queues)
               ? &transport->queues[transport->selected]
               : NULL;
}

static u32 load(struct device *device, u64 offset) {
    struct transport *transport = &device->transport;
    u64 features = device->features | TRANSPORT_FEATURES;
    switch (offset) {
    case VIRTIO_MMIO_MAGIC_VALUE: return VIRTIO_MAGIC_WORD;
    case VIRTIO_MMIO_VERSION: return 2;
    case VIRTIO_MMIO_DEVICE_ID: return device->kind;
    case VIRTIO_MMIO_DEVICE_FEATURES:
        return transport->features_word < 2 ? features >> 32 * transport->features_word : 0;
    case VIRTIO_MMIO_QUEUE_NUM_MAX: return selected(transport) ? LONGEST_QUEUE : 0;
    case VIRTIO_MMIO_QUEUE_READY: return selected(transport) && selected(transport)->ready;
    case VIRTIO_MMIO_INTERRUPT_STATUS: return transport->interrupts;
    case VIRTIO_MMIO_STATUS: return transport->status;
    default: return 0;
    }
}

static void store_in_queue(struct queue *queue, u64 offset, u32 value) {
    const u64 stride = VIRTIO_MMIO_QUEUE_AVAIL_LOW - VIRTIO_MMIO_QUEUE_DESC_LOW;
    u64 place = offset - VIRTIO_MMIO_QUEUE_DESC_LOW;
    if (offset == VIRTIO_MMIO_QUEUE_READY)
        queue->ready = value && queue->length;
    else if (offset == VIRTIO_MMIO_QUEUE_NUM && !queue->ready)
        queue->length = min(value, LONGEST_QUEUE);
    else if (place / stride < COUNT_OF(queue->addresses) && place % stride <= sizeof value)
        memcpy((u8 *)&queue->addresses[place / stride] + place % stride, &value, sizeof value);
}

static void store(struct device *device, u64 offset, u32 value) {
    struct transport *transport = &device->transport;
    switch (offset) {
    case VIRTIO_MMIO_DEVICE_FEATURES_SEL: transport->features_word = value; break;
    case VIRTIO_MMIO_QUEUE_SEL: transport->selected = value; break;
    case VIRTIO_MMIO_QUEUE_NOTIFY:
        if (value < COUNT_OF(transport->queues))
            device->notify(device, value);
        break;
    case VIRTIO_MMIO_INTERRUPT_ACK: set_interrupts(device, transport->interrupts & ~value); break;
    case VIRTIO_MMIO_STATUS:
        transport->status = value;
        if (!value) {
            *transport = (struct transport){};
            set_interrupts(device, 0);
        }
        break;
    default:
        if (selected(transport))
            store_in_queue(selected(transport), offset, value);
    }
}

u64 virtio_access(struct device *device, struct device_access access) {
    u64 loaded = 0, place = access.offset - VIRTIO_MMIO_CONFIG;
    if (access.stores && device->kind)
        store(device, access.offset, access.value);
    else if (within(place, access.size, 0, sizeof device->configuration))
        memcpy(&loaded, device->configuration + place, access.size);
    else
        loaded = load(device, access.offset);
    return loaded;
}

/* A guest's virtio devices. The host emulates their registers and rings, and the real devices move
 * the data to and from the guest's bounce buffers. A request is done when its notification returns.
 */
#include "common/settings.h"
#include "host/builtin/hypervisor/drivers.h"
#include "host/builtin/hypervisor/guests.h"
#include "host/builtin/kernel/harts.h"
#include "host/builtin/kernel/process.h"

#define LONGEST_CHAIN 3

struct chain {
    u16 head, count;                                /* a count of 0 says that it is not valid */
    struct virtio_descriptor pieces[LONGEST_CHAIN]; /* with the host's addresses */
};

static u64 partition_size;

void emulated_init(void) {
    partition_size = align_down(disk_size() / settings.enclaves, PAGE_SIZE);
}

static u64 in_bounce(const struct guest *guest, u64 address, u64 size, u64 alignment) {
    bool inside = guest->bounce && address % alignment == 0 &&
                  within(address, size, GUEST_SHARED, GUEST_SHARED + BOUNCE_SIZE);
    return inside ? guest->bounce + (address - GUEST_SHARED) : 0;
}

static void set_up_queue(const struct guest *guest, struct emulated *device) {
    const u32 *given = device->registers;
    u64 length = given[VIRTIO_QUEUE_LENGTH], size = length * sizeof(struct virtio_descriptor);
#define RING(low)                                                                                  \
    (void *)in_bounce(guest, (u64)given[(low) + 1] << 32 | given[low], size, sizeof(u32))
    struct emulated_queue queue = {RING(VIRTIO_DESCRIPTORS), RING(VIRTIO_AVAILABLE),
                                   RING(VIRTIO_USED), length, 0};
    bool valid = queue.descriptors && queue.available && queue.used && length <= QUEUE_LENGTH;
    device->queues[given[VIRTIO_QUEUE] % 2] = valid ? queue : (struct emulated_queue){};
}

static bool has_request(const struct emulated *device, enum virtio_net_queue number) {
    const struct emulated_queue *queue = &device->queues[number];
    return queue->length && queue->available[1] != queue->taken;
}

static struct chain next_chain(const struct guest *guest, const struct emulated_queue *queue) {
    fence_all();
    struct chain chain = {.head = queue->available[2 + queue->taken % queue->length]};
    struct virtio_descriptor piece = {.flags = VIRTIO_CONTINUES, .next = chain.head};
    while (piece.flags & VIRTIO_CONTINUES) {
        piece = queue->descriptors[piece.next % queue->length];
        u64 address = in_bounce(guest, piece.address, piece.size, 1);
        if (!address || chain.count == LONGEST_CHAIN)
            return (struct chain){.head = chain.head};
        chain.pieces[chain.count++] =
            for_device(address, piece.size, piece.flags & VIRTIO_DEVICE_WRITES);
    }
    return chain;
}

static void hand_back(struct emulated_queue *queue, u16 head, u32 written) {
    ((volatile struct virtio_used *)&queue->used[2])[queue->taken % queue->length] =
        (struct virtio_used){head, written};
    fence_all();
    queue->used[1] = ++queue->taken;
}

static u32 serve_disk(const struct guest *guest, u64 hart, struct chain chain) {
    struct virtio_disk_request request;
    if (chain.count < 2 || chain.pieces[0].size < sizeof request ||
        !chain.pieces[chain.count - 1].size)
        return 0;
    struct virtio_descriptor data =
        chain.count == 3 ? chain.pieces[1] : (struct virtio_descriptor){};
    memcpy(&request, (const void *)chain.pieces[0].address, sizeof request);
    u64 sectors = partition_size / VIRTIO_SECTOR;
    bool inside =
        within(request.sector, align_up(data.size, VIRTIO_SECTOR) / VIRTIO_SECTOR, 0, sectors);
    request.sector += request.kind == VIRTIO_FLUSH ? 0 : (guest->id - 1) * sectors;
    *(u8 *)chain.pieces[chain.count - 1].address =
        inside ? disk_request(hart, request, data) : VIRTIO_FAILED;
    return (data.flags & VIRTIO_DEVICE_WRITES ? data.size : 0) + 1;
}

/* In place of TCP's acknowledgements, a frame that is lost is handed back with why, negated. */
static u32 serve_frame(const struct guest *guest, u64 hart, struct chain chain) {
    static u8 header[VIRTIO_NET_HEADER];
    u64 size = chain.pieces[0].size - sizeof header;
    struct virtio_descriptor to[3] = {for_device((u64)header, sizeof header, true)};
    long error = chain.count == 1 && guest->client ? process_find_room(guest->client, size, &to[1])
                                                   : SBI_DENIED;
    if (error || chain.pieces[0].flags || !net_loop(hart, chain.pieces, to))
        return -(error ? error : SBI_DENIED);
    process_deliver(guest->client, size);
    return 0;
}

static void work_off(struct guest *guest, struct emulated *device, u64 hart) {
    bool is_disk = device == &guest->disk;
    u32 number = is_disk ? 0 : VIRTIO_SENDING;
    for (u64 left = QUEUE_LENGTH; left && has_request(device, number); left--) {
        struct chain chain = next_chain(guest, &device->queues[number]);
        hand_back(&device->queues[number], chain.head,
                  (is_disk ? serve_disk : serve_frame)(guest, hart, chain));
    }
}

static u32 load(const struct emulated *device, enum virtio_kind kind, u64 word) {
    switch (word) {
    case VIRTIO_MAGIC: return VIRTIO_MAGIC_WORD;
    case VIRTIO_VERSION: return 2;
    case VIRTIO_KIND: return kind;
    case VIRTIO_OFFERED_FEATURES:
        return device->registers[VIRTIO_OFFERED_WORD] ? 1 << (VIRTIO_IS_MODERN - 32)
               : kind == VIRTIO_DISK                  ? 1 << VIRTIO_HAS_FLUSH
                                                      : 0;
    case VIRTIO_QUEUE_MOST: return QUEUE_LENGTH;
    case VIRTIO_DISK_SECTORS: return kind == VIRTIO_DISK ? partition_size / VIRTIO_SECTOR : 0;
    default: return device->registers[word];
    }
}

static void store(struct guest *guest, struct emulated *device, u64 hart, u64 word, u32 value) {
    device->registers[word] = value;
    if (word == VIRTIO_NOTIFY)
        work_off(guest, device, hart);
    else if (word == VIRTIO_ACKNOWLEDGE)
        device->registers[VIRTIO_INTERRUPTS] &= ~value;
    else if (word == VIRTIO_QUEUE_READY)
        set_up_queue(guest, device);
    else if (word == VIRTIO_STATUS && !value)
        *device = (struct emulated){};
}

static u32 access_word(struct guest *guest, u64 hart, u64 address, bool stores, u32 value) {
    u64 base = align_down(address, VIRTIO_SIZE), word = (address - base) / sizeof value;
    enum virtio_kind kind = base == VIRTIO_DISK_BASE ? VIRTIO_DISK : VIRTIO_NET;
    struct emulated *device = kind == VIRTIO_DISK ? &guest->disk : &guest->net;
    if ((kind == VIRTIO_NET && base != VIRTIO_NET_BASE) || word >= VIRTIO_REGISTERS ||
        !has_device(kind))
        return 0;
    spin_lock(&guest->locked);
    if (stores)
        store(guest, device, hart, word, value);
    else
        value = load(device, kind, word);
    spin_unlock(&guest->locked);
    return value;
}

/* Registers are words, and only the configuration, which is read-only, may be reached in parts. */
u64 emulate_access(struct guest *guest, u64 hart, u64 address, struct access access, u64 value) {
    if (access.stores && access.size < sizeof(u32))
        return 0;
    u64 loaded = access_word(guest, hart, address, access.stores, value);
    if (access.size == sizeof(u64))
        loaded |= (u64)access_word(guest, hart, address + 4, access.stores, value >> 32) << 32;
    return cut_to_size(access, loaded >> address % sizeof(u32) * 8);
}

static long arrive(struct guest *guest, u64 hart, u64 frame, u64 size) {
    static const u8 header[VIRTIO_NET_HEADER];
    struct emulated_queue *queue = &guest->net.queues[VIRTIO_RECEIVING];
    if (!(guest->net.registers[VIRTIO_STATUS] & VIRTIO_DRIVEN))
        return SBI_DENIED;
    if (!has_request(&guest->net, VIRTIO_RECEIVING))
        return SBI_INVALID_STATE;
    struct chain to = next_chain(guest, queue);
    const struct virtio_descriptor from[3] = {for_device((u64)header, sizeof header, false),
                                              for_device(frame, size, false)};
    if (!(to.pieces[0].flags & VIRTIO_DEVICE_WRITES) || !to.pieces[0].size ||
        !net_loop(hart, from, to.pieces))
        return SBI_INVALID_PARAMETER;
    hand_back(queue, to.head, sizeof header + size);
    guest->net.registers[VIRTIO_INTERRUPTS] = 1;
    return SBI_OK;
}

long emulate_arrival(struct guest *guest, u64 hart, u64 frame, u64 size) {
    spin_lock(&guest->locked);
    long error = arrive(guest, hart, frame, size);
    spin_unlock(&guest->locked);
    return error;
}

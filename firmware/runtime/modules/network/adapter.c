/* A guest's virtio network device, which carries each of the bridge's messages as one frame. */
#include "common/messages/inbox.h"
#include "runtime/modules/bounce.h"
#include "runtime/modules/network/sockets.h"
#include "runtime/runtime.h"

#define LARGEST_FRAME 0x4000

struct packet {
    _Alignas(64) u8 padding[4]; /* so that the frame is aligned */
    u8 header[VIRTIO_NET_HEADER], frame[LARGEST_FRAME];
};

static struct {
    struct rings rings[2];
    struct packet outgoing, incoming[QUEUE_LENGTH];
} *const shared = (void *)NET_BOUNCE;
static_assert(NET_BOUNCE + sizeof *shared <= BOUNCE_WINDOW + BOUNCE_SIZE);

static volatile u32 *device;
static struct virtqueue receiving, sending;

static struct virtio_descriptor describe(const struct packet *packet, u64 size, bool incoming) {
    return for_device(shared_address(packet->header), VIRTIO_NET_HEADER + size, incoming);
}

static void offer_buffer(u16 number) {
    struct virtio_descriptor buffer = describe(&shared->incoming[number], LARGEST_FRAME, true);
    virtio_offer(&receiving, number, &buffer, 1);
}

static void start(struct inbox *) {
    device = open_virtio(VIRTIO_NET_BASE, VIRTIO_NET, 0);
    if (!device)
        program_kill(SIGKILL, "a guest with a client on the host needs virtio.enabled=true");
    receiving = open_queue(device, VIRTIO_RECEIVING, &shared->rings[VIRTIO_RECEIVING]);
    sending = open_queue(device, VIRTIO_SENDING, &shared->rings[VIRTIO_SENDING]);
    memset(shared->outgoing.header, 0, VIRTIO_NET_HEADER);
    for (u16 number = 0; number < QUEUE_LENGTH; number++)
        offer_buffer(number);
    virtio_start(device);
}

static long send(const struct message *frame, u64 size) {
    struct virtio_descriptor packet = describe(&shared->outgoing, size, false);
    memcpy(shared->outgoing.frame, frame, size);
    return -(long)run_request(device, VIRTIO_SENDING, &sending, &packet, 1).written;
}

static bool fetch(struct inbox *inbox) {
    if (!virtio_has_news(&receiving))
        return false;
    device[VIRTIO_ACKNOWLEDGE] = device[VIRTIO_INTERRUPTS];
    while (virtio_has_news(&receiving) &&
           inbox->added - inbox->taken <= RING_SIZE - LARGEST_FRAME) {
        struct virtio_used used = virtio_take(&receiving);
        const u8 *frame = shared->incoming[used.head].frame;
        u64 size = min(max(used.written, VIRTIO_NET_HEADER) - VIRTIO_NET_HEADER, LARGEST_FRAME);
        inbox_add(inbox, RING_SIZE, frame, size);
        offer_buffer(used.head);
    }
    return true;
}

const struct carrier by_adapter = {start, send, fetch, NULL};

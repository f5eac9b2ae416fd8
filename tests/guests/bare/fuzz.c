/* Feeds the simulator what a hostile guest might: TARGET, from SEED. It spares its own code. */
#include "bare.h"

#include "common/abi.h"
#include "common/messages/virtqueue.h"
#include "teesim/marks.h"

#ifndef TARGET
#define TARGET htif
#define SEED 0
#endif

#define RAM_END (POOL_BASE + 2 * MEGAPAGE_SIZE)
#define DISK ((volatile u32 *)VIRTIO_DISK_BASE)
#define NET ((volatile u32 *)VIRTIO_NET_BASE)
#define RINGS ((struct rings *)FRAMES)
#define DATA (FRAMES + 4 * PAGE_SIZE)

static u64 random_word(void) {
    static u64 state = 0x9e3779b97f4a7c15 * (SEED + 1UL);
    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

static u64 below(u64 bound) { return (random_word() >> 8) % bound; }

#define ANY_OF(...) ((u64[]){__VA_ARGS__}[below(sizeof (u64[]){__VA_ARGS__} / sizeof(u64))])

static u64 any_address(void) {
    return ANY_OF(0, DATA, DATA + below(PAGE_SIZE), FRAMES + below(4 * PAGE_SIZE), RAM_END,
                  RAM_END - below(600), -below(600), UART_BASE, random_word() | 1UL << 40);
}

static u64 any_size(void) {
    return ANY_OF(0, 1, 16, 512, 513, 528, below(PAGE_SIZE), 1UL << 31, 1UL << 63, -below(600));
}

static void send(u64 request) {
    tohost = request;
    while (tohost) {
    }
}

static long call_host(u64 number, u64 first, u64 second, u64 third) {
    static volatile u64 block[8];
    block[0] = number, block[1] = first, block[2] = second, block[3] = third;
    send((u64)block);
    return block[0];
}

/* Spike's own HTIF would open, read and write files for several of these calls. */
[[maybe_unused]] static void htif(void) {
    enum { WRITE = 64, EXIT = 93 };
    u64 served = 0;
    for (u64 number = 0; number < 2100; number++) {
        if (number != EXIT && number != WRITE)
            served += call_host(number, -100, (u64) "settings", sizeof "settings") >= 0;
        call_host(WRITE, below(4), any_address(), any_size());
        send(ANY_OF(0, 0, 0x100, 0x101, below(1 << 16)) << 48 | (any_address() << 17 >> 16));
        send(any_address() & 0xfffffffffffe);
    }
    put('\n');
    report("served", served);
}

[[maybe_unused]] static void flood(void) {
    for (unsigned round = 0; round < 100000; round++)
        call_host(64, 1, FRAMES, RAM_END - FRAMES);
}

static void start(volatile u32 *device, enum virtio_kind kind, struct rings *rings) {
    virtio_begin(device, kind, 0);
    for (u32 queue = 0; queue < 2; queue++)
        virtio_add_queue(device, queue, rings + queue, (u64)(rings + queue));
    virtio_start(device);
}

static void offer(volatile struct rings *rings) {
    u16 head = below(QUEUE_LENGTH);
    for (u64 index = head; index < min(head + 3, QUEUE_LENGTH); index++)
        rings->descriptors[index] = (struct virtio_descriptor){
            ANY_OF(DATA, DATA, any_address()), ANY_OF(16, 513, any_size()), below(4),
            below(20) ? index + 1 : below(300)};
    *(volatile struct virtio_disk_request *)DATA =
        (struct virtio_disk_request){below(6), 0, ANY_OF(0, 2047, 2048, any_size())};
    rings->available[rings->available_count % QUEUE_LENGTH] = head;
    rings->available_count += below(50) ? 1 : any_size();
}

[[maybe_unused]] static void virtio(void) {
    for (unsigned round = 0; round < 20000; round++) {
        bool disk = below(2);
        volatile u32 *device = disk ? DISK : NET;
        struct rings *rings = RINGS + 2 * disk;
        if (round % 100 < 4 || (device[VIRTIO_STATUS] & VIRTIO_BROKEN && below(2)))
            start(device, disk ? VIRTIO_DISK : VIRTIO_NET, rings);
        u64 word = below(VIRTIO_REGISTERS + 4), value = ANY_OF(any_size(), below(300));
        if (!below(10))
            device[word] = device[word] ^ (word >= VIRTIO_DESCRIPTORS ? (u8)value : value);
        if (!below(100))
            virtio_set_address(device, VIRTIO_DESCRIPTORS + 4 * below(3), any_address());
        ((volatile u32 *)IOPMP_BASE)[2 + below(IOPMP_SIZE / 4 - 2)] = random_word();
        offer(rings + (!disk && below(2)));
        device[VIRTIO_NOTIFY] = below(3);
    }
}

/* Offers a whole queue twice over, before any request has been handed back. */
[[maybe_unused]] static void overfill(void) {
    start(DISK, VIRTIO_DISK, RINGS);
    for (unsigned round = 0; round < 2; round++) {
        ((volatile struct rings *)RINGS)->available_count += QUEUE_LENGTH;
        DISK[VIRTIO_NOTIFY] = 0;
        for (volatile unsigned wait = 0; wait < 10; wait++) {
        }
        report(round ? "second" : "first", DISK[VIRTIO_STATUS] & VIRTIO_BROKEN);
    }
}

static u64 any_party(void) {
    return ANY_OF(below(4), below(4), below(8), MARK_MAX_ENCLAVE + below(4), random_word());
}

#define MAYBE_MARK(kind, ...)                                                                      \
    if (!below(4))                                                                                 \
    TEESIM_MARK(kind, __VA_ARGS__)

[[maybe_unused]] static void marks(void) {
    *(volatile u8 *)(RAM_END - 1) = 1;
    for (unsigned round = 0; round < 500; round++) {
        u64 party = any_party(), other = any_party(), address = any_address(), size = any_size();
        if (address < POOL_BASE) /* or the checker would search 2 GiB for leftovers, each time */
            address = POOL_BASE + address % MEGAPAGE_SIZE;
        u64 borrower = party | below(16) << 16, owner = round % 2 ? MARK_NOBODY : MARK_MONITOR;
        MAYBE_MARK(MARK_PHASE, party, other, 0);
        MAYBE_MARK(MARK_DOMAIN, party, 0, 0);
        MAYBE_MARK(MARK_REGION, other, 0, 0);
        MAYBE_MARK(MARK_ACTIVITY, other, 0, 0);
        MAYBE_MARK(MARK_EXIT, other, 0, 0);
        MAYBE_MARK(MARK_FREE_MEMORY, address, size, party);
        /* In an order that the checker allows, so that its books grow. */
        mark_owner(address, size, MARK_NOBODY);
        mark_owner(address, size, round % 3 ? owner : party);
        if (round % 3 && owner == MARK_MONITOR)
            mark_loan(address, size, borrower | LOAN_JOINT << 16, 0);
        if (round > 490)
            mark_offer(any_address(), size, party);
    }
}

void test(void) { TARGET(); }

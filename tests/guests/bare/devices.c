/* Drives the virtio devices and the IOPMP, well and badly. */
#include "bare.h"

#include "common/messages/virtqueue.h"

#define DISK ((volatile u32 *)VIRTIO_DISK_BASE)
#define NET ((volatile u32 *)VIRTIO_NET_BASE)
#define IOPMP ((volatile struct iopmp_registers *)IOPMP_BASE)
#define PLIC ((volatile u32 *)PLIC_BASE)
#define WORDS ((volatile u64 *)FRAMES)
#define OTHER (FRAMES + MEGAPAGE_SIZE)
#define SIZE 0x10000

static struct rings rings[3];
static struct virtqueue disk, receiving, sending;

static void start_disk(void) {
    virtio_begin(DISK, VIRTIO_DISK, 0);
    disk = virtio_add_queue(DISK, 0, rings, (u64)rings);
    virtio_start(DISK);
}

static bool is_interrupted(void) { return csr_read(mip) & INTERRUPT_SUPERVISOR_EXTERNAL; }

static void await(volatile u32 *device, u32 queue) {
    device[VIRTIO_NOTIFY] = queue;
    while (!is_interrupted())
        wait_for_interrupt();
    csr_set(mip, INTERRUPT_SUPERVISOR_TIMER); /* which must leave the PLIC's bit alone */
    device[VIRTIO_ACKNOWLEDGE] = device[VIRTIO_INTERRUPTS];
}

static u64 ask_disk(u32 kind, u64 sector, u64 address, u64 size) {
    static volatile u8 answer;
    struct virtio_disk_request request = {kind, 0, sector};
    virtio_offer(&disk, 0,
                 (struct virtio_descriptor[]){for_device((u64)&request, sizeof request, false),
                                              for_device(address, size, kind == VIRTIO_READ),
                                              for_device((u64)&answer, 1, true)},
                 3);
    await(DISK, 0);
    return virtio_has_news(&disk) && virtio_take(&disk).written ? answer : 99;
}

static u64 cycles_to_read(u64 size) {
    u64 start = csr_read(mcycle);
    ask_disk(VIRTIO_READ, 0, OTHER, size);
    return csr_read(mcycle) - start;
}

static void test_disk(void) {
    u64 last = virtio_disk_size(DISK) / VIRTIO_SECTOR - 1;
    report("sectors", last + 1);
    report("second_byte", ((volatile u8 *)&DISK[VIRTIO_DISK_SECTORS])[1]);
    report("first_half", *(volatile u16 *)&DISK[VIRTIO_DISK_SECTORS]);
    WORDS[SIZE / 8 - 1] = 7;
    report("write", ask_disk(VIRTIO_WRITE, 3, FRAMES, SIZE));
    report("read", ask_disk(VIRTIO_READ, 3 + SIZE / VIRTIO_SECTOR - 1, OTHER, VIRTIO_SECTOR));
    report("read_back", ((volatile u64 *)OTHER)[VIRTIO_SECTOR / 8 - 1]);
    report("last_sector", ask_disk(VIRTIO_READ, last, OTHER, VIRTIO_SECTOR));
    report("past_end", ask_disk(VIRTIO_READ, last, OTHER, 2 * VIRTIO_SECTOR));
    report("far_past_end", ask_disk(VIRTIO_WRITE, -1UL, OTHER, VIRTIO_SECTOR));
    report("part_of_sector", ask_disk(VIRTIO_READ, 0, OTHER, 100));
    report("outside_ram", ask_disk(VIRTIO_READ, 0, -256UL, VIRTIO_SECTOR));
    report("flush", ask_disk(VIRTIO_FLUSH, 0, 0, 0));
    report("unknown", ask_disk(77, 0, 0, 0));
    report("small_cycles", cycles_to_read(VIRTIO_SECTOR));
    report("large_cycles", cycles_to_read(VIRTIO_SECTOR + SIZE));
}

/* `li a0, number; ret` comes from the disk, over code that has run. */
static u64 run_from_disk(u64 number) {
    *WORDS = 0x8067UL << 32 | number << 20 | 0x513;
    ask_disk(VIRTIO_WRITE, 0, FRAMES, VIRTIO_SECTOR);
    ask_disk(VIRTIO_READ, 0, OTHER, VIRTIO_SECTOR);
    fence_code();
    return ((u64 (*)(void))OTHER)();
}

static void test_loop(void) {
    struct virtio_descriptor piece = for_device(FRAMES, 8, false);
    virtio_offer(&disk, 0, &piece, 1);
    disk.rings->descriptors[0] = (struct virtio_descriptor){FRAMES, 8, VIRTIO_CONTINUES, 0};
    await(DISK, 0);
    report("broken", DISK[VIRTIO_STATUS] & VIRTIO_BROKEN);
    start_disk();
    report("after_reset", ask_disk(VIRTIO_FLUSH, 0, 0, 0));
}

static void test_suppression(void) {
    struct virtio_descriptor piece = for_device(FRAMES, 8, false);
    disk.rings->available_flags = VIRTIO_NO_INTERRUPT;
    virtio_offer(&disk, 0, &piece, 1);
    DISK[VIRTIO_NOTIFY] = 0;
    while (!virtio_has_news(&disk)) {
    }
    virtio_take(&disk);
    report("suppressed_interrupts", DISK[VIRTIO_INTERRUPTS]);
    disk.rings->available_flags = 0;
}

static u64 send_frame(u64 room) {
    struct virtio_descriptor frame = for_device(FRAMES, 100, false),
                             to = for_device(OTHER, room, true);
    if (room)
        virtio_offer(&receiving, 0, &to, 1);
    virtio_offer(&sending, 0, &frame, 1);
    await(NET, VIRTIO_SENDING);
    virtio_take(&sending);
    return virtio_has_news(&receiving) ? virtio_take(&receiving).written : 99;
}

static void test_network(void) {
    virtio_begin(NET, VIRTIO_NET, 0);
    receiving = virtio_add_queue(NET, VIRTIO_RECEIVING, &rings[1], (u64)&rings[1]);
    sending = virtio_add_queue(NET, VIRTIO_SENDING, &rings[2], (u64)&rings[2]);
    virtio_start(NET);
    WORDS[11] = 5;
    report("frame", send_frame(200));
    report("frame_word", ((volatile u64 *)OTHER)[11]);
    report("num_buffers", *(volatile u16 *)(OTHER + VIRTIO_NET_BUFFERS));
    report("small_buffer", send_frame(99));
    report("no_buffer", send_frame(0));
}

static void set_entry(unsigned index, u64 address, u32 config) {
    IOPMP->entry[index].address[0] = address;
    IOPMP->entry[index].address[1] = address >> 32;
    IOPMP->entry[index].config = config;
}

static void test_iopmp(void) {
    set_entry(0, napot(OTHER, PAGE_SIZE), NAPOT | PROT_READ);
    report("entries", IOPMP->entries);
    report("disabled", ask_disk(VIRTIO_READ, 0, OTHER, VIRTIO_SECTOR));
    set_entry(1, napot(0, POOL_BASE), NAPOT | ALLOW);
    IOPMP->enabled = 1;
    *(volatile u64 *)OTHER = 9;
    report("may_read", ask_disk(VIRTIO_WRITE, 1, OTHER, VIRTIO_SECTOR));
    report("may_not_write", ask_disk(VIRTIO_READ, 0, OTHER, VIRTIO_SECTOR));
    report("unchanged", *(volatile u64 *)OTHER);
    report("straddles", ask_disk(VIRTIO_WRITE, 1, OTHER - 8, VIRTIO_SECTOR));
    report("unmatched", ask_disk(VIRTIO_WRITE, 1, POOL_BASE, VIRTIO_SECTOR));
}

void test(void) {
    PLIC[VIRTIO_DISK_INTERRUPT] = PLIC[VIRTIO_NET_INTERRUPT] = 1;
    PLIC[0x2080 / 4] = 1 << VIRTIO_DISK_INTERRUPT | 1 << VIRTIO_NET_INTERRUPT;
    csr_write(mie, INTERRUPT_SUPERVISOR_EXTERNAL);
    start_disk();
    test_disk();
    report("code", 10 * run_from_disk(1) + run_from_disk(2));
    test_loop();
    test_suppression();
    test_network();
    test_iopmp();
}

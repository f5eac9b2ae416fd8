#include "host/builtin/hypervisor/drivers.h"
#include "common/layout.h"
#include "common/riscv.h"
#include "host/builtin/kernel/harts.h"
#include "host/host.h"

#define PLIC ((volatile u32 *)PLIC_BASE)
/* By word, and for a hart's supervisor context. */
#define PLIC_ENABLES(hart) PLIC[(0x2000 + 0x80 * (2 * (hart) + 1)) / 4]
#define PLIC_THRESHOLD(hart) PLIC[(0x200000 + 0x1000 * (2 * (hart) + 1)) / 4]
#define PLIC_CLAIM(hart) (&PLIC_THRESHOLD(hart))[1]

static struct driver {
    volatile u32 *registers; /* NULL if there is no such device */
    u32 interrupt, locked;
    struct virtqueue queues[2];
    struct rings rings[2];
} disk, net;

static void probe(struct driver *driver, u64 device_tree, const char *node, enum virtio_kind kind) {
    volatile u32 *registers = (u32 *)tree_number(device_tree, node, "reg");
    if (!registers ||
        !virtio_begin(registers, kind, kind == VIRTIO_DISK ? 1 << VIRTIO_HAS_FLUSH : 0))
        return;
    driver->registers = registers;
    driver->interrupt = tree_number(device_tree, node, "interrupts");
    for (u32 queue = 0; queue < (kind == VIRTIO_NET ? 2 : 1); queue++)
        driver->queues[queue] =
            virtio_add_queue(registers, queue, &driver->rings[queue], (u64)&driver->rings[queue]);
    virtio_start(registers);
    PLIC[driver->interrupt] = 1; /* its priority */
}

void drivers_init(u64 device_tree) {
    static_assert(VIRTIO_DISK_BASE == 0x10001000 && VIRTIO_NET_BASE == 0x10002000);
    probe(&disk, device_tree, "virtio_mmio@10001000", VIRTIO_DISK);
    probe(&net, device_tree, "virtio_mmio@10002000", VIRTIO_NET);
}

bool has_device(enum virtio_kind kind) { return (kind == VIRTIO_DISK ? &disk : &net)->registers; }

u64 disk_size(void) { return disk.registers ? virtio_disk_size(disk.registers) : 0; }

static bool is_interrupted(void) { return csr_read(sip) & INTERRUPT_SUPERVISOR_EXTERNAL; }

static struct virtio_used notify_and_wait(struct driver *driver, u64 hart, u32 queue) {
    u64 enabled = csr_swap(sie, INTERRUPT_SUPERVISOR_EXTERNAL);
    PLIC_THRESHOLD(hart) = 0;
    PLIC_ENABLES(hart) = 1U << driver->interrupt;
    driver->registers[VIRTIO_NOTIFY] = queue;
    while (!is_interrupted())
        wait_for_interrupt();
    u32 claimed = PLIC_CLAIM(hart);
    driver->registers[VIRTIO_ACKNOWLEDGE] = driver->registers[VIRTIO_INTERRUPTS];
    PLIC_CLAIM(hart) = claimed;
    PLIC_ENABLES(hart) = 0;
    csr_write(sie, enabled);
    return virtio_take(&driver->queues[queue]);
}

enum virtio_disk_answer disk_request(u64 hart, struct virtio_disk_request request,
                                     struct virtio_descriptor data) {
    volatile u8 answer = VIRTIO_FAILED;
    const struct virtio_descriptor pieces[] = {for_device((u64)&request, sizeof request, false),
                                               data, for_device((u64)&answer, sizeof answer, true)};
    spin_lock(&disk.locked);
    virtio_offer(disk.queues, 0, pieces, COUNT_OF(pieces));
    notify_and_wait(&disk, hart, 0);
    spin_unlock(&disk.locked);
    return answer;
}

bool net_loop(u64 hart, const struct virtio_descriptor from[3],
              const struct virtio_descriptor to[3]) {
    spin_lock(&net.locked);
    virtio_offer(&net.queues[VIRTIO_RECEIVING], 0, to, 3);
    virtio_offer(&net.queues[VIRTIO_SENDING], 0, from, 3);
    notify_and_wait(&net, hart, VIRTIO_SENDING);
    bool arrived = virtio_take(&net.queues[VIRTIO_RECEIVING]).written;
    spin_unlock(&net.locked);
    return arrived;
}

/* The virtio devices and the IOPMP, for firmware and for the models: what virtio 1.2 fixes in its
 * sections 2.7, 4.2.2, 5.1 and 5.2, and where they lie. docs/reference/devices.md describes them.
 */
#ifndef TEESIM_VIRTIO_H
#define TEESIM_VIRTIO_H

#include <stdint.h>

/* A guest finds its own at the same addresses. */
#define VIRTIO_DISK_BASE 0x10001000
#define VIRTIO_NET_BASE 0x10002000
#define VIRTIO_SIZE 0x1000
#define VIRTIO_DISK_INTERRUPT 2
#define VIRTIO_NET_INTERRUPT 3

/* By word. An address takes two, the lower half first. */
enum virtio_register {
    VIRTIO_MAGIC = 0x000 / 4,
    VIRTIO_VERSION = 0x004 / 4,
    VIRTIO_KIND = 0x008 / 4,
    VIRTIO_OFFERED_FEATURES = 0x010 / 4,
    VIRTIO_OFFERED_WORD = 0x014 / 4,
    VIRTIO_TAKEN_FEATURES = 0x020 / 4,
    VIRTIO_TAKEN_WORD = 0x024 / 4,
    VIRTIO_QUEUE = 0x030 / 4,
    VIRTIO_QUEUE_MOST = 0x034 / 4,
    VIRTIO_QUEUE_LENGTH = 0x038 / 4,
    VIRTIO_QUEUE_READY = 0x044 / 4,
    VIRTIO_NOTIFY = 0x050 / 4,
    VIRTIO_INTERRUPTS = 0x060 / 4,
    VIRTIO_ACKNOWLEDGE = 0x064 / 4,
    VIRTIO_STATUS = 0x070 / 4,
    VIRTIO_DESCRIPTORS = 0x080 / 4,
    VIRTIO_AVAILABLE = 0x090 / 4,
    VIRTIO_USED = 0x0a0 / 4,
    VIRTIO_CONFIGURATION = 0x100 / 4, /* from here on, a load may be of 8 or 16 bits too */
    VIRTIO_DISK_SECTORS = 0x100 / 4,
    VIRTIO_REGISTERS = 0x108 / 4,
};

#define VIRTIO_MAGIC_WORD 0x74726976
#define VIRTIO_SECTOR 512
#define VIRTIO_NET_HEADER 12  /* before each frame; zeroes will do */
#define VIRTIO_NET_BUFFERS 10 /* where that of a received frame has num_buffers */
#define VIRTIO_NO_INTERRUPT 1 /* in the flags of an available ring */

enum virtio_kind { VIRTIO_NET = 1, VIRTIO_DISK = 2 };
enum virtio_net_queue { VIRTIO_RECEIVING, VIRTIO_SENDING };
enum virtio_status {
    VIRTIO_FOUND = 3,
    VIRTIO_DRIVEN = 4,
    VIRTIO_FEATURES_AGREED = 8,
    VIRTIO_BROKEN = 64
};
enum virtio_feature { VIRTIO_HAS_FLUSH = 9, VIRTIO_IS_MODERN = 32 };
enum virtio_flag { VIRTIO_CONTINUES = 1, VIRTIO_DEVICE_WRITES = 2 };

struct virtio_descriptor {
    uint64_t address;
    uint32_t size;
    uint16_t flags, next;
};

/* Each ring follows a word of flags and one that counts its entries, both of 16 bits. */
struct virtio_used {
    uint32_t head, written;
};

/* The data follows, and then a byte for the device's answer. */
struct virtio_disk_request {
    uint32_t kind, reserved;
    uint64_t sector;
};
enum virtio_disk_kind { VIRTIO_READ = 0, VIRTIO_WRITE = 1, VIRTIO_FLUSH = 4 };
enum virtio_disk_answer { VIRTIO_DONE, VIRTIO_FAILED, VIRTIO_UNKNOWN };

/* An entry is as one of PMP's. Until it is enabled, the IOPMP lets everything pass. */
#define IOPMP_BASE 0x10200000
#define IOPMP_SIZE 0x1000
#define IOPMP_MOST_ENTRIES 64

struct iopmp_registers {
    uint32_t entries; /* read-only */
    uint32_t enabled, reserved[2];
    struct iopmp_entry {
        uint32_t address[2], config, reserved;
    } entry[IOPMP_MOST_ENTRIES];
};

#endif

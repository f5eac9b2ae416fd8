/* The virtual machine in which Linux is a guest: what its loader, its init, the VMM and
 * teesim/hosts/linux/guest_image.py agree on. Its devices lie where the real ones do.
 *
 *   GUEST_SHARED   Linux's only RAM below 4 GiB, and so its bounce buffers and virtio's rings
 *   GUEST_MAILBOX  a struct mailbox, and then the program, as processes.py packs it
 *   GUEST_POST     what comm/post.h describes
 *   GUEST_RAM      the loader, and then Linux's private RAM */
#pragma once

#include "common/virtualization/guest.h"

#define GUEST_DMA_SIZE 0x800000
#define GUEST_MAILBOX (GUEST_SHARED + GUEST_DMA_SIZE)
#define GUEST_LOADER_SIZE 0x10000
#define GUEST_DOORBELL 0x10003000 /* takes an enum request, as a word */
#define GUEST_INTERRUPT_SOURCES 3

#define HOST_ADDRESS "10.0.0.1"
#define GUEST_ADDRESS "10.0.0.2"

enum request {
    REQUEST_START,  /* returns once every guest is ready to run its program */
    REQUEST_CLIENT, /* its server listens */
    REQUEST_TIME,
    REQUEST_LOG,
    REQUEST_END,
};

struct mailbox {
    u64 guest, seed, input_size;
    u64 port;       /* of its client on the host, or 0 */
    u64 hosts_time; /* in nanoseconds, by CLOCK_MONOTONIC, at the latest REQUEST_TIME */
    u64 kind, size; /* of a record for the log */
    u8 record[PAGE_SIZE];
    u8 input[];
};

/* A saved guest begins with this. A struct part for each run of its pages follows. */
struct saved_guest {
    u64 pc, argument, parts;
};

struct part {
    u64 address, offset, size;
};

/* The host as a hypervisor, for any design whose enclaves are virtual machines. It gives each guest
 * virtio devices and bounce buffers; how a vCPU runs is the design's business.
 *
 * This folder may use kernel/. Nothing here may be called with the host's lock, but guest_add() and
 * guest_add_client(). */
#pragma once

#include "common/access.h"
#include "common/layout.h"
#include "common/virtualization/guest.h"
#include "host/builtin/design.h"
#include "teesim/virtio.h"

/* A device as one guest sees it. */
struct emulated {
    u32 registers[VIRTIO_REGISTERS];
    struct emulated_queue {
        const volatile struct virtio_descriptor *descriptors;
        volatile u16 *available, *used;
        u16 length, taken;
    } queues[2];
};

struct guest {
    u64 id;
    u32 locked; /* guards the rest */
    u64 bounce; /* the host's RAM behind its shared half, once that has been touched */
    struct emulated disk, net;
    struct process *client;
};

/* For a design's probe(): whether the monitor has guests of this kind. If so, starts the devices.
 * `interrupt` tells a guest that a frame has arrived. */
bool hypervisor_probe(u64 device_tree, enum guest_kind kind, void (*interrupt)(u64 id));

void guest_add(u64 id);
struct guest *guest_of(u64 id); /* 0 stands for the host */

/* The frame for a page of the shared half, or 0 if that has none. Needs the guest's lock. */
u64 bounce_frame(struct guest *guest, u64 page);

/* For struct host_design. A client reaches its guest through that one's network device. */
void guest_add_client(struct process *client);
long guest_channel(struct process *client, enum call call, u64 address, u64 size);

/* emulated.c. Where there is no device, a load gives 0. */
void emulated_init(void);
u64 emulate_access(struct guest *guest, u64 hart, u64 address, struct access access, u64 value);
/* Gives the frame to the network device, or fails as CALL_CHANNEL_SEND would. */
long emulate_arrival(struct guest *guest, u64 hart, u64 frame, u64 size);

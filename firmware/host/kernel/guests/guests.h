/* The host as a hypervisor. It runs a normal guest by itself, and has the monitor run a
 * confidential one. Both get the same devices. Nothing here may have the host's lock. */
#pragma once

#include "common/designs/zion/calls.h"
#include "common/layout.h"
#include "host/host.h"
#include "teesim/virtio.h"

struct process;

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
    u32 locked; /* guards the rest of this part */
    u64 bounce; /* the host's RAM behind its shared half, once that has been touched */
    struct emulated disk, net;
    struct process *client;

    struct { /* if it is confidential */
        struct shared_vcpu shared_vcpus[MAX_HARTS];
        bool entered, shares_vcpus, edits_table;
    };
    struct { /* if it is normal */
        u64 root, next_chunk;
        struct host_program program;
        struct vcpu *vcpus[MAX_HARTS];
        const struct vcpu *last_on[MAX_HARTS]; /* whose entries that hart's TLB may keep */
        u32 vcpu_count, harts;                 /* the latter has a bit for each that runs one */
        bool exited;
        struct channel *channels; /* on which it listens */
    };
};

extern enum guest_kind host_guests;

void guests_init(u64 device_tree);
struct guest *guest_of(u64 id); /* 0 stands for the host */
struct sbi_result guest_create(struct host_program program, bool in_user_mode);
/* Runs a vCPU, and serves it, until it stops or it is `until`. Gives an enum stop. */
u64 guest_run(struct guest *guest, u64 thread, u64 hart, u64 until);
void guest_destroy(struct guest *guest);

/* Gives the frame to its network device, or fails as CALL_CHANNEL_SEND would. */
long guest_receive(struct guest *guest, u64 hart, u64 frame, u64 size);

/* What follows is between the files of this folder. */

static inline void spin_lock(u32 *lock) {
    while (__atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE))
        while (__atomic_load_n(lock, __ATOMIC_RELAXED)) {
        }
}
static inline void spin_unlock(u32 *lock) { __atomic_store_n(lock, 0, __ATOMIC_RELEASE); }

/* guests.c. The frame for a page of the shared half, or 0 if that has none. Needs its lock. */
u64 bounce_frame(struct guest *guest, u64 page);

/* confidential.c */
void confidential_init(void);
struct sbi_result confidential_create(struct host_program program, bool in_user_mode);
u64 confidential_run(struct guest *guest, u64 thread, u64 hart, u64 until);
struct sbi_result call_with_room(u64 function, const u64 argument[5]); /* grows the pool for it */

/* emulated.c. Where there is no device, a load gives 0. */
void emulated_init(void);
u32 emulate_access(struct guest *guest, u64 hart, u64 address, bool stores, u32 value);
long emulate_arrival(struct guest *guest, u64 hart, u64 frame, u64 size);

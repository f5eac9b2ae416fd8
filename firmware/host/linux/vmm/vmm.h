/* The virtual machine monitor: the part of the launcher that runs Linux as a guest, through KVM.
 * It is the same for every design whose enclaves are guests. guest/machine.h has their machine. */
#pragma once

#include <linux/kvm.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/ioctl.h>
#include <sys/uio.h>

#include "host/linux/system.h"

#include "host/linux/guest/machine.h"

#define LONGEST_QUEUE 256

struct guest;

struct vcpu {
    struct guest *guest;
    u64 number;
    int file;
    struct kvm_run *run;
    pthread_t thread;
};

struct plic {
    u32 raised, claimed; /* a bit for each source */
    u32 priorities[GUEST_INTERRUPT_SOURCES + 1];
    struct {
        u32 enabled, threshold;
        bool interrupted;
    } contexts[MAX_HARTS];
};

struct queue {
    u32 length;
    bool ready;
    u16 taken;
    u64 addresses[3]; /* of the descriptors, and the available and used rings */
};

/* A virtio device. Its kind is 0 if the guest lacks it. */
struct device {
    struct guest *guest;
    u32 kind, source;
    u64 features;
    u8 configuration[16];
    void (*notify)(struct device *device, u32 queue);
    struct transport { /* what a reset clears */
        u32 status, interrupts, features_word, selected;
        struct queue queues[2];
    } transport;
};

struct guest {
    u64 id;
    int machine; /* KVM's */
    u32 slots;
    struct iovec memories[4]; /* by slot, if they are its own */
    u8 *shared;
    u64 shared_size;
    sem_t listening;
    u64 vcpu_count;
    struct vcpu vcpus[MAX_HARTS];
    pthread_mutex_t lock; /* of all that follows */
    struct plic plic;
    struct device disk, network;
    int tap, receiver_bell;
    pthread_t receiver;
    char console[MESSAGE_SIZE];
    u64 console_size, exit_code, cpu_time;
    bool started, ended;
};

/* Each design has these, in firmware/host/designs/NAME/linux/. */
u64 guest_create(struct guest *guest); /* gives it RAM with the loader, and KVM its first pc */
int guest_run(struct vcpu *vcpu);      /* as KVM_RUN */
/* A call of SBI_ENCLAVE that KVM has passed on. Gives an enum sbi_error. */
long guest_call(struct guest *guest, u64 function, const unsigned long *argument);
void guest_destroy(struct guest *guest); /* which includes release_machine() */

/* guests.c */
struct iovec blob_part(const char *name);
u8 *new_memory(u64 size);
void add_slot(struct guest *guest, u64 address, const u8 *memory, u64 size);
u8 *add_memory(struct guest *guest, u64 address, u64 size); /* both, and it ends with the guest */
void release_machine(struct guest *guest);
void ring_doorbell(struct guest *guest, u64 request);
_Noreturn void guest_fail(const struct guest *guest, const char *pattern, ...)
    __attribute__((format(printf, 2, 3)));

_Noreturn static inline void guest_fail_at(const struct guest *guest, u64 address) {
    guest_fail(guest, "it touched 0x%lx, which is neither RAM nor a device", address);
}

/* vcpus.c */
void vcpus_create(struct guest *guest, u64 pc);
void vcpus_run(struct guest *guest); /* until the guest has ended */
void vcpus_stop(struct guest *guest);
void vcpus_destroy(struct guest *guest);

/* parties.c, for the guests of a comm/ workload */
void party_begin(struct guest *guest);
void party_keep_hart(void); /* this thread then runs until it waits */
bool party_rings(const struct guest *guest, u64 address, u64 errand); /* if so, serves that store */
void party_end(const struct guest *guest);

/* The rest need the guest's lock, but for those that begin and end a device. */
struct device_access {
    u64 offset, size, value;
    bool stores;
};

/* plic.c */
u64 plic_access(struct guest *guest, struct device_access access);
void plic_set(struct guest *guest, u32 source, bool raised);

/* virtio.c */
struct chain {
    u16 head;
    int readable, count; /* the pieces that the device writes come last */
    struct iovec pieces[LONGEST_QUEUE];
};

u64 virtio_access(struct device *device, struct device_access access);
bool virtio_peek(struct device *device, u32 queue, struct chain *next); /* fails if none waits */
void virtio_hand_back(struct device *device, u32 queue, const struct chain *next, u64 written);
void virtio_interrupt(struct device *device, u32 queue); /* unless the driver suppresses it */
void virtio_ask_for_notice(struct device *device, u32 queue, bool wanted);

/* disk.c and network.c */
void disk_begin(struct guest *guest);
void network_begin(struct guest *guest, bool has_cable); /* in the client's network */
void network_end(struct guest *guest);

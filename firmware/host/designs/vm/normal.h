/* A normal guest's hypervisor. It serves the guest's calls as the monitor would an enclave's. */
#pragma once

#include "common/paging/stage2.h"
#include "common/virtualization/vcpu.h"
#include "host/builtin/hypervisor/guests.h"
#include "host/builtin/kernel/switch.h"

#define STAYS (~0UL) /* in place of an enum stop */

struct vcpu {
    struct user_context context;
    u64 fp[33];
    struct guest_csrs csrs;
    u64 timer;
    u64 run_time; /* in ticks; while it runs, less the time at which it got its hart, and so
                     negative */
    u8 last_hart;
    bool in_supervisor, waiting, interrupted;
};

struct normal_guest {
    u64 id, root, next_chunk;
    struct host_program program;
    struct vcpu *vcpus[MAX_HARTS];
    const struct vcpu *last_on[MAX_HARTS]; /* whose entries that hart's TLB may keep */
    u32 vcpu_count, harts;                 /* the latter has a bit for each that runs one */
    u32 locked;                            /* see channels.c */
    bool exited;
    struct channel *channels; /* on which it listens */
};

extern const struct host_design vm_host;

/* memory.c. Frames come from what would be the pool. */
extern struct page_source normal_pages;
void normal_init(void);
struct sbi_result normal_create(struct host_program program, bool user_mode);
void normal_destroy(u64 id);
struct normal_guest *normal_guest_of(u64 id);                  /* 0 stands for the host */
u64 serve_page_fault(struct normal_guest *guest, u64 address); /* gives a stop, or STAYS */
/* Gives absent pages of `own` their frames. Fails for any other that has none. */
bool normal_copy(struct normal_guest *own, struct guest_address to, struct guest_address from,
                 u64 size);

/* vcpus.c */
struct vcpu *vcpu_add(struct normal_guest *guest, u64 pc, u64 satp); /* or NULL */
u64 normal_run(struct normal_guest *guest, u64 thread, u64 hart, u64 until);
void normal_interrupt(struct normal_guest *guest, u64 thread);
bool vcpu_take_interrupt(struct vcpu *vcpu);

/* calls.c. All three give a stop, and the first also STAYS. */
u64 normal_call(struct normal_guest *guest, struct vcpu *vcpu);
u64 normal_exit(struct normal_guest *guest, u64 code);
[[gnu::format(printf, 2, 3)]] u64 normal_kill(struct normal_guest *guest, const char *pattern, ...);

/* channels.c: CALL_CHANNEL_LISTEN or CALL_CHANNEL_SEND, which the host may make too. */
long normal_channel_call(struct normal_guest *caller, u64 function, const u64 *argument);
u64 normal_guest_count(void);

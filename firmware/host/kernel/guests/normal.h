/* A normal guest's hypervisor. It serves the guest's calls as the monitor would an enclave's. */
#pragma once

#include "common/stage2.h"
#include "common/vcpu.h"
#include "host/kernel/guests/guests.h"
#include "host/kernel/switch.h"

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

/* normal_memory.c. Frames come from what would be the pool. */
extern struct page_source normal_pages;
extern u64 normal_ram_size, normal_chunk_size;
extern bool guests_run_linux;
void normal_init(void);
struct sbi_result normal_create(struct host_program program);
void normal_destroy(struct guest *guest);
u64 serve_page_fault(struct guest *guest, u64 address); /* gives a stop, or STAYS */
/* Gives absent pages of `own` their frames. Fails for any other that has none. */
bool normal_copy(struct guest *own, struct guest_address to, struct guest_address from, u64 size);

/* normal_vcpus.c */
struct vcpu *vcpu_add(struct guest *guest, u64 pc, u64 satp); /* or NULL */
u64 normal_run(struct guest *guest, u64 thread, u64 hart, u64 until);
void normal_interrupt(struct guest *guest, u64 thread);
bool vcpu_take_interrupt(struct vcpu *vcpu);

/* normal_calls.c. All three give a stop, and the first also STAYS. */
u64 normal_call(struct guest *guest, struct vcpu *vcpu);
u64 normal_exit(struct guest *guest, u64 code);
[[gnu::format(printf, 2, 3)]] u64 normal_kill(struct guest *guest, const char *pattern, ...);

/* normal_channels.c: CALL_CHANNEL_LISTEN or CALL_CHANNEL_SEND, which the host may make too. */
long normal_channel_call(struct guest *caller, u64 function, const u64 *argument);
u64 normal_guest_count(void);

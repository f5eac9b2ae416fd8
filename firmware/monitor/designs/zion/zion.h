/* Between the files of this design. Those calls that give a number give an enum sbi_error. */
#pragma once

#include "common/access.h"
#include "common/designs/zion/calls.h"
#include "common/paging/stage2.h"
#include "common/virtualization/vcpu.h"
#include "monitor/core/design.h"

#define RELAY_SIZE (2 * PAGE_SIZE)

/* What is left of one block of the pool. */
struct page_cache {
    struct page_source source;
    struct enclave *enclave;
    u64 next, end;
};

/* The secure vCPU: what the core's thread does not hold already. */
struct vcpu {
    struct guest_csrs csrs;
    struct page_cache pages;
    struct shared_vcpu asked, written; /* the latter by ZION_WRITE_VCPU */
    struct access access;
    u64 fault_address; /* guest physical, of the trap that is being served */
};

struct guest {
    u64 root, relay, next_chunk;
    u64 time_offset; /* its htimedelta, once it has run */
    bool has_run;
    volatile struct shared_vcpu *shared_vcpus; /* in the host's memory */
    struct page_cache hosts_pages;             /* for the tables that ZION_MAP_SHARED needs */
    struct vcpu vcpus[MAX_HARTS];
};

extern struct guest guests[MAX_GUESTS + 1];
extern u64 guest_ram_size;
extern bool takes_long_path, guests_run_linux;

static inline struct vcpu *vcpu_of(const struct thread *thread) {
    return &guests[thread->enclave->id].vcpus[thread->number];
}
static inline bool in_guest_ram(u64 address) { return address - GUEST_RAM < guest_ram_size; }

/* protection.c. The host's view and the IOPMP follow the pool's end. */
void protection_init(void);
void open_pool(void);
void close_pool(void);
long move_pool_end(u64 size); /* needs the lock */

/* memory.c */
struct page_cache new_page_cache(struct enclave *enclave);
bool pool_has_room_for(u64 image_size); /* needs the lock, as do the next two */
bool memory_begin(struct enclave *enclave);
bool load_image(struct enclave *enclave, struct span image);
void serve_ram_fault(u64 address);
bool copy_guest_physical(struct named to, struct named from, u64 size);
u64 take_lacking_page(void); /* of the running guest's RAM, at which a copy has stopped; or 0 */

/* sharing.c. The calls need the lock. */
void sharing_init(void);
long share_table(const struct enclave *enclave, u64 table);
long map_shared(const struct enclave *enclave, u64 page, u64 frame);
long follow_host(const struct enclave *enclave, u64 page);

/* vcpus.c */
void vcpu_begin(const struct thread *thread, u64 satp);
void enter(struct enclave *enclave);
void leave(void);
void ask_host(struct shared_vcpu need); /* stops the running vCPU */
/* The rest need the lock. */
long share_vcpus(const struct enclave *enclave, u64 address);
long vcpu_call(const struct thread *thread, u64 function, u64 address);
bool take_answer(struct thread *thread); /* fails if the host has altered what it asked */

/* relay.c: the long path's secure hypervisor. */
void relay_install(u64 address);
/* Turns the trap into the guest's own, or fails if the secure hypervisor has yet to see it. */
bool relay_arrive(struct fault *fault);
void relay_depart(void);

/* traps.c, calls.c and sbi.c */
void intercept(struct fault fault);
void serve_trap(struct fault fault);
void serve_own_call(void);
void serve_standard_call(void); /* of a guest */

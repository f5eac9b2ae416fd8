/* What the monitor, the host and the runtime agree on for a guest: a supervisor-mode runtime in a
 * virtual machine. It makes an enclave's calls, with guest physical addresses. */
#pragma once

#include "common/abi.h"

/* Its RAM has memory.region bytes. Any address outside both of these is a device's. */
#define GUEST_RAM 0x80000000UL
#define GUEST_SHARED 0x4000000000UL /* which leads to the host's memory */
#define GUEST_SHARED_SIZE 0x40000000UL
#define BOUNCE_SIZE 0x1f0000UL /* as much of that as the built-in host backs */

/* Further functions of SBI_ENCLAVE. Under ZION, a call that needs pages gives SBI_INVALID_STATE
 * until the host has made the pool grow, with CALL_RESIZE_POOL. */
enum guest_function {
    /* From the host. */
    GUESTS_KIND = 80, /* () gives an enum guest_kind */
    GUESTS_LOG,       /* (guest, record kind, address, size) for one that the host serves */
    ZION_SHARE_VCPUS, /* (guest, address of a struct shared_vcpu for each of MAX_HARTS) */
    ZION_READ_VCPU,   /* (guest, thread, address of one) where those are not supported */
    ZION_WRITE_VCPU,  /* likewise */
    ZION_SHARE_TABLE, /* (guest, table) for the shared half, which the host then edits; only once */
    ZION_MAP_SHARED,  /* (guest, page, frame or 0) where that is not supported */
    ZION_INTERRUPT,   /* (guest) */
    /* From a guest, if it has OFFERS_TRUST. */
    ZION_REPORT, /* (address of a nonce, address for a struct report) */
};

enum guest_kind {
    NO_GUESTS,
    NORMAL_GUESTS,       /* the host runs them by itself */
    CONFIDENTIAL_GUESTS, /* the monitor runs them as its enclaves */
};

enum guest_need { NEEDS_NOTHING, NEEDS_LOAD, NEEDS_STORE, NEEDS_SHARED_PAGE, NEEDS_POOL };

/* All that the host learns of a vCPU that stops with STOP_ASKING. It answers a load by changing
 * `value`, and CALL_RESUME gives SBI_DENIED if it has changed anything else. */
struct shared_vcpu {
    u64 need, address;
    u64 target; /* the number of a load's register */
    u64 value;  /* of 32 bits */
};

static inline bool is_shared(u64 address) { return address - GUEST_SHARED < GUEST_SHARED_SIZE; }

/* What the monitor, the host and the runtime agree on for a guest: a supervisor-mode runtime in a
 * virtual machine. It makes an enclave's calls, with guest physical addresses. */
#pragma once

#include "common/abi.h"

/* Its RAM has memory.region bytes. Any address outside both of these is a device's. Only the shared
 * half lies below 4 GiB, which is where Linux puts what devices must reach. */
#define GUEST_RAM 0x100000000UL
#define GUEST_SHARED 0xc0000000UL /* which leads to the host's memory */
#define GUEST_SHARED_SIZE 0x40000000UL
#define BOUNCE_SIZE 0x1f0000UL /* as much of that as the built-in host backs */

/* Further functions of SBI_ENCLAVE. The numbers in between are for the design. */
enum guest_function {
    /* From the host. */
    GUESTS_KIND = 80, /* () gives an enum guest_kind */
    GUESTS_LOG,       /* (guest, record kind, address, size) for one that the host serves */
    /* From a guest, if it has OFFERS_TRUST. */
    GUEST_REPORT = 90, /* (address of a nonce, address for a struct report) */
};

enum guest_kind {
    NO_GUESTS,
    NORMAL_GUESTS,       /* the host runs them by itself */
    CONFIDENTIAL_GUESTS, /* the monitor runs them as its enclaves */
};

static inline bool is_shared(u64 address) { return address - GUEST_SHARED < GUEST_SHARED_SIZE; }

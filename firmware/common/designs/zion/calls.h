/* What ZION's monitor and its host agree on, beyond common/virtualization/guest.h. */
#pragma once

#include "common/access.h"
#include "common/virtualization/guest.h"

/* Further functions of SBI_ENCLAVE, from the host. A call that needs pages gives SBI_INVALID_STATE
 * until the host has made the pool grow, with CALL_RESIZE_POOL. */
enum zion_function {
    ZION_SHARE_VCPUS = GUESTS_LOG +
        1,            /* (guest, address of a struct shared_vcpu for each of MAX_HARTS) */
    ZION_READ_VCPU,   /* (guest, thread, address of one) where those are not supported */
    ZION_WRITE_VCPU,  /* likewise */
    ZION_SHARE_TABLE, /* (guest, table) for the shared half, which the host then edits; only once */
    ZION_MAP_SHARED,  /* (guest, page, frame or 0) where that is not supported */
    ZION_FOLLOW_HOST, /* (guest, page) whichever of those two is supported, with the table or the
                       * frame that the second stage in the host's hgatp has for that page */
    ZION_INTERRUPT,   /* (guest) */
};
static_assert(+ZION_INTERRUPT < +GUEST_REPORT);

#define POOL_IS_FULL "out of memory: the guests have used all of memory.pool (%lu MiB); raise it"

enum guest_need {
    NEEDS_NOTHING,
    NEEDS_LOAD,
    NEEDS_STORE,
    NEEDS_SHARED_PAGE,
    NEEDS_POOL,
    NEEDS_CALL,      /* of SBI */
    NEEDS_INTERRUPT, /* it has run wfi, which traps only under Linux */
};

/* All that the host learns of a vCPU that stops with STOP_ASKING. It answers a load or a call by
 * changing `value`, and CALL_RESUME gives SBI_DENIED if it has changed anything else. */
struct shared_vcpu {
    u64 need;
    union {
        u64 address, extension;
    };
    union {
        u64 instruction, function; /* the former as in htinst */
    };
    u64 value, second; /* a call's arguments */
};

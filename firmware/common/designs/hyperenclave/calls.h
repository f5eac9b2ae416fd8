/* What the monitor, the host and the runtime agree on under HyperEnclave. teesim/edge.h has the
 * calls that programs make too. */
#pragma once

#include "common/paging/sv39.h"
#include "common/virtualization/late_launch.h"
#include "teesim/edge.h"

static_assert(EDGE_EXTENSION == SBI_ENCLAVE && +EDGE_ERESUME == +CALL_RESUME &&
              EDGE_NOT_NOW == SBI_INVALID_STATE && EDGE_RETURNED % (1 << STOP_BITS) == STOP_ASKING);

enum enclave_mode { MODE_GU, MODE_HU, MODE_P, MODES };

/* As the flags of SGX's SECINFO: a page's type, plus its protection. No enclave can reach a TCS. */
enum page_type { PAGE_TCS = 1 << 8, PAGE_REGULAR = 2 << 8 };

/* Further functions of SBI_ENCLAVE, with GUESTS_LOG. In place of an image's digest, the measurement
 * has SHA-256 of the mode, and then of each added page after its offset and its flags. Each number
 * takes 8 bytes. */
enum hyper_function {
    /* From the host. */
    HYPER_ECREATE = 112, /* (input, its size, mode) gives the enclave */
    HYPER_EADD,          /* (enclave, offset of a page in its runtime, address, size, flags) */
    HYPER_EINIT,         /* (enclave, marshalling buffer, its size) as for CALL_GIVE_BUFFER */
    HYPER_INTERRUPT,     /* (enclave) */
    /* From an enclave, or from its client to the host. */
    HYPER_BUFFER, /* () gives the marshalling buffer, as CALL_BUFFER does */
};

/* The runtime's OCALLs, which the host's kernel serves. */
enum service {
    SERVICE_READ_INPUT, /* (offset, size) */
    SERVICE_LOG,        /* (record kind, size) */
    SERVICE_SEND,       /* (0, size) one message for its client; fails as CALL_CHANNEL_SEND does */
    SERVICE_RECEIVE,    /* () gives the size of one from its client, or 0 */
};

#define SERVICE_BYTES 0x4000

struct marshalling {
    struct edge_shared for_programs;
    u64 service, argument, size;
    long answer;
    _Alignas(64) u8 bytes[SERVICE_BYTES];
};
static_assert(sizeof(struct marshalling) <= EDGE_RESERVED);

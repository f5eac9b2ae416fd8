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
    /* From a host's kernel that has no driver for enclaves. From then on, the first process to call
     * may do all that the kernel may. And an enclave's exception is raised in the process that
     * entered it, as an illegal instruction at that entry. */
    HYPER_DELEGATE,
};

/* The runtime's OCALLs, which the built-in host's kernel serves, or the launcher under Linux. */
enum service {
    SERVICE_READ_INPUT, /* (offset, size) */
    SERVICE_LOG,        /* (record kind, size) */
    SERVICE_SEND,       /* (0, size) one message for its client; fails as CALL_CHANNEL_SEND does */
    SERVICE_RECEIVE,    /* () gives the size of one from its client, or 0 */

    /* With PEER_BY_SOCKETS. Each is Linux's call on a TCP socket that never blocks, and gives what
     * that does, or a negated errno. A socket's name is never used twice. An address or an option
     * is in `bytes`, and one that comes back sets `size`. Data follows EDGE_RESERVED. */
    SERVICE_SOCKET,     /* (family) gives a socket, which is the first argument of all the rest */
    SERVICE_BIND,       /* (size) */
    SERVICE_CONNECT,    /* (size) */
    SERVICE_LISTEN,     /* (0, backlog) */
    SERVICE_ACCEPT,     /* (size) gives a socket */
    SERVICE_OWN_NAME,   /* (size) */
    SERVICE_PEER_NAME,  /* (size) */
    SERVICE_SET_OPTION, /* (size, level << 32 | name) */
    SERVICE_GET_OPTION, /* (size, level << 32 | name) */
    SERVICE_READ,       /* (size, flags) */
    SERVICE_WRITE,      /* (size, flags) */
    SERVICE_CONTROL,    /* (0, request) gives the count that such an ioctl() does */
    SERVICE_POLL,       /* () gives its events */
    SERVICE_SHUTDOWN,   /* (0, how) */
    SERVICE_CLOSE,
};

/* A launch's `has_peer`, if the enclave's TCP sockets are the host's own. */
#define PEER_BY_SOCKETS 2

#define SERVICE_BYTES 0x4000
#define MOST_EVENTS 256

struct marshalling {
    struct edge_shared for_programs;
    u64 service, argument, size;
    long answer;
    u64 detail; /* a third argument */
    _Alignas(64) u8 bytes[SERVICE_BYTES];
    /* A ring of what has happened to sockets. The host adds to it before it ends the enclave's wait
     * or interrupts it, so that one exit serves for a wait and its news. */
    u64 events_added, events_taken;
    struct socket_event {
        u64 socket, events;
    } events[MOST_EVENTS];
};
static_assert(sizeof(struct marshalling) <= EDGE_RESERVED);

/* What the monitor, the host and the runtime agree on under HyperEnclave. teesim/edge.h has the
 * calls that programs make too. */
#pragma once

#include "common/messages/ocalls.h"
#include "common/paging/sv39.h"
#include "common/virtualization/late_launch.h"
#include "teesim/edge.h"

static_assert(EDGE_EXTENSION == SBI_ENCLAVE && +EDGE_ERESUME == +CALL_RESUME &&
              EDGE_NOT_NOW == SBI_INVALID_STATE && EDGE_RETURNED % (1 << STOP_BITS) == STOP_ASKING);

enum enclave_mode { MODE_GU, MODE_HU, MODE_P, MODES };

/* As the flags of SGX's SECINFO: a page's type, plus its protection. No enclave can reach a TCS. */
enum page_type { PAGE_TCS = 1 << 8, PAGE_REGULAR = 2 << 8 };

/* Further functions of SBI_ENCLAVE. In place of an image's digest, the measurement
 * has SHA-256 of the mode, and then of each added page after its offset and its flags. Each number
 * takes 8 bytes. */
enum hyper_function {
    /* From the host. */
    HYPER_ECREATE = 112, /* (input, its size, mode) gives the enclave */
    HYPER_EADD,          /* (enclave, offset of a page in its runtime, address, size, flags) */
    HYPER_EINIT,         /* (enclave, marshalling buffer, its size) as for CALL_GIVE_BUFFER */
    /* From an enclave, or from its client to the host. */
    HYPER_BUFFER, /* () gives the marshalling buffer, as CALL_BUFFER does */
    /* From a host's kernel that has no driver for enclaves. From then on, the first process to call
     * may do all that the kernel may. And an enclave's exception is raised in the process that
     * entered it, as an illegal instruction at that entry. */
    HYPER_DELEGATE,
};

/* More OCALLs of the runtime, which the built-in host's kernel serves, or the launcher under Linux.
 */
enum service {
    SERVICE_READ_INPUT = OCALL_FUNCTIONS, /* (offset, size) */

    /* The rest are Linux's calls, and give what those do, or a negated errno. A socket or an open
     * file is named by a handle, which is never used twice. */

    /* With hyperenclave.host_folder. A path is in `bytes`, with its NUL, and starts there. */
    SERVICE_FIND,   /* () leaves a struct host_status */
    SERVICE_CREATE, /* (0, 0, mode) a file or a folder */
    SERVICE_REMOVE, /* (0, 0, flags) */
    SERVICE_RENAME, /* (0, 0, flags) to the path that follows */
    SERVICE_OPEN,   /* (0, 0, flags) gives a handle, which is the first argument of these: */
    SERVICE_STATUS, /* () as SERVICE_FIND */
    SERVICE_LIST, /* (0, position) leaves one name, and gives the next position, or 0 at the end */
    SERVICE_READ_AT,  /* (size, position) */
    SERVICE_WRITE_AT, /* (size, position or AT_END) leaves the next position in `detail` */
    SERVICE_RESIZE,   /* (0, size) */
    SERVICE_SYNC,
    SERVICE_CLOSE, /* of a socket too */

    /* With PEER_BY_SOCKETS, on TCP sockets that never block. An address or an option is in `bytes`,
     * and one that comes back sets `size`. Data follows EDGE_RESERVED. */
    SERVICE_SOCKET,     /* (family) gives a handle, which is the first argument of all the rest */
    SERVICE_BIND,       /* (size) */
    SERVICE_CONNECT,    /* (size) */
    SERVICE_LISTEN,     /* (0, backlog) */
    SERVICE_ACCEPT,     /* (size) gives a handle */
    SERVICE_OWN_NAME,   /* (size) */
    SERVICE_PEER_NAME,  /* (size) */
    SERVICE_SET_OPTION, /* (size, level << 32 | name) */
    SERVICE_GET_OPTION, /* (size, level << 32 | name) */
    SERVICE_READ,       /* (size, flags) */
    SERVICE_WRITE,      /* (size, flags) */
    SERVICE_CONTROL,    /* (0, request) gives the count that such an ioctl() does */
    SERVICE_POLL,       /* () gives its events */
    SERVICE_SHUTDOWN,   /* (0, how) */
};

#define AT_END (-1UL)

struct host_status {
    u64 mode, size, seconds, nanoseconds; /* the time is that of its last modification */
};

/* The harness writes hyperenclave.host_folder over this in the runtime's image, which is measured.
 */
#define NO_HOST_FOLDER "no folder is the host's"
#define HOST_FOLDER_SIZE 128

/* A launch's `has_peer`, if the enclave's TCP sockets are the host's own. */
#define PEER_BY_SOCKETS 2

#define MOST_EVENTS 256

struct marshalling {
    struct edge_shared for_programs;
    /* A ring of what has happened to sockets. The host adds to it before it ends the enclave's wait
     * or interrupts it, so that one exit serves for a wait and its news. */
    u64 events_added, events_taken;
    struct socket_event {
        u64 socket, events;
    } events[MOST_EVENTS];
    _Alignas(PAGE_SIZE) struct ocall_buffer ocall;
};
static_assert(sizeof(struct marshalling) <= EDGE_RESERVED);

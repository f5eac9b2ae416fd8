/* What the monitor, the host and the runtime agree on. */
#pragma once

#include "common/base.h"

#define SBI_CONSOLE 0x4442434e /* function 0: write(size, address) */
#define SBI_RESET 0x53525354   /* function 0: reset(type, reason) */
#define SBI_HARTS 0x48534d     /* function 0: start(hart, pc, its a1) */
#define SBI_IPI 0x735049       /* function 0: send(mask of harts, the hart of its bit 0) */
#define SBI_FENCE 0x52464e43   /* function 0: fence.i, 1 and 2: sfence.vma; on harts, as above */
#define SBI_TIMER 0x54494d45   /* function 0: set(time) */
#define SBI_ENCLAVE 0x08544545 /* in the range for experiments */

/* The functions of SBI_ENCLAVE. Addresses are physical, except `page` and those of an upcall. */
enum call {
    /* From the host. */
    CALL_CREATE,  /* (runtime, its size, input, its size, user mode?) gives the enclave */
    CALL_ENTER,   /* (enclave) runs its thread 0, and gives a stop */
    CALL_RESUME,  /* (enclave, thread) likewise */
    CALL_DESTROY, /* (enclave) */
    CALL_REPORT,  /* () logs the counters, and gives the log's size */
    /* From either. */
    CALL_LOG, /* (record kind, address, size; from the host, which of its processes, or 0) */
    /* From an enclave, which starts with (its id, pinned region, its size, size of a chunk). */
    CALL_PAUSE,
    CALL_EXIT,       /* (code) */
    CALL_ALLOCATE,   /* () gives a chunk; the host too may ask, to have one to transfer */
    CALL_READ_INPUT, /* (address, offset, size) */
    /* From a user-mode enclave. */
    CALL_MAP,          /* (page, frame, size, protection, space) */
    CALL_UNMAP,        /* (page, space) */
    CALL_LOOKUP,       /* (page, space) gives the frame plus the log2 of its size */
    CALL_SET_UPCALL,   /* (pc, address of a struct frame, its virtual address) for this thread */
    CALL_RETURN,       /* () loads that frame */
    CALL_NEW_SPACE,    /* () gives an address space; see sv39.h */
    CALL_FREE_SPACE,   /* (space) which no thread is in */
    CALL_SWITCH_SPACE, /* (space) for this thread */

    /* From an enclave. Each of its threads runs on a hart of its own, and has one interrupt. In
     * supervisor mode that is the software interrupt. In user mode it is an upcall with
     * CAUSE_INTERRUPT, which is held back while the pc is in the upper half. */
    CALL_START_THREAD, /* (pc, its a0) gives the thread, in the caller's address space */
    CALL_INTERRUPT,    /* (thread) */
    CALL_SET_TIMER,    /* (time, or NEVER) interrupts this thread once, then */
    CALL_WAIT,         /* () stops unless the interrupt is pending, and clears it; may end early */
    CALL_FENCE,        /* () empties the TLB and fences the code wherever its threads run */
    CALL_MEASURE,      /* (address of a digest) completes its measurement; only once */
    /* From the host. */
    CALL_NEXT_READY,  /* () gives enclave << 16 | thread, for one that is new or was interrupted
                       * while it waited, or else 0. When there is one, and after a message, the
                       * host is interrupted on every hart, as soon as that is in the host. */
    CALL_ATTEST,      /* (enclave, address of a nonce, address for a struct report) */
    CALL_RESIZE_POOL, /* (size) moves the pool's end; what lies beyond it is the host's */
    CALL_GIVE_DEVICE, /* (enclave, address, size) of device registers, until it is destroyed */
    /* From either. A peer is an enclave, or 0 for the host. */
    CALL_TRANSFER,       /* (peer, address, size) hands over whole chunks; from 0 to 0 frees them */
    CALL_CHANNEL_LISTEN, /* (peer, address of a struct inbox, size of its ring: a power of two) */
    CALL_CHANNEL_SEND,   /* (peer, address, size) all or nothing; interrupts its thread 0.
                          * SBI_DENIED says that nobody listens. */
    CALL_CHANNEL_STOP,   /* (peer) stops listening */

    /* From the host, before it first enters the enclave. */
    CALL_SET_KEY,     /* (enclave, key) only once; see key_of() */
    CALL_GIVE_BUFFER, /* (enclave, address, size, for OCALLs?) lets it read and write the host's RAM
                       * there. The size is a power of two, at least a page, and divides the
                       * address. */
    /* From an enclave. */
    CALL_BUFFER, /* (for OCALLs?) gives that address plus the log2 of that size, or 0 */
    CALL_OFFERS, /* () gives a set of enum offer */
    /* Segments are memory that the enclaves of one group share. Each has at most one owner. */
    CALL_SEGMENT_CREATE, /* (key, size, remapped?) gives the segment, which the caller owns and
                          * may write. The key has the caller's group, and a name not in use. */
    CALL_SEGMENT_FIND,   /* (key) gives the segment */
    CALL_SEGMENT_ATTACH, /* (segment) with no rights, or those to read if it is shared */
    CALL_SEGMENT_MAP,    /* (segment, page, size of its pages, space) only once. Gives its address;
                          * one that is hosted or a supervisor then maps it by itself. */
    CALL_SEGMENT_TRANSFER, /* (segment, a member's name, PROT_READ or that | PROT_WRITE) makes that
                            * the owner, and leaves all others no rights. From the owner, which
                            * gives no more than it was given, except to the creator. */
    CALL_SEGMENT_SHARE,    /* (segment) from the owner: all members may read, and none may write */
    CALL_SEGMENT_DETACH,   /* (segment) which is destroyed when its last member has gone */
    CALL_SEGMENT_DESTROY,  /* (segment) from the owner */
    CALL_RUN_TIME,         /* (thread) gives the ticks for which it has had a hart */
    CALL_RANDOM,           /* () gives a word that nobody can know without the device's key */
    CALL_MARK_CODE,        /* (address) says that its chunk has been given the program's code */
    /* For an enclave that has a buffer for OCALLs; see messages/ocalls.h. */
    CALL_OCALL,   /* from it: () stops with STOP_ASKING */
    CALL_NOTIFY,  /* from the host: (enclave) interrupts its thread 0 */
    CALL_LOG_FOR, /* from the host: (enclave, kind of output, address in that buffer, size) */
};

/* A key has two parts: a group, from 1, and a name within it. */
static inline u64 key_of(u64 group, u16 name) { return group << 16 | name; }

enum offer {
    OFFERS_CHUNKS = 1,    /* CALL_TRANSFER */
    OFFERS_SEGMENTS = 2,  /* whose members' rights are kept in protection registers */
    OFFERS_REMAPPING = 4, /* segments whose members' rights are kept in their page tables */
    OFFERS_SECRETS = 8,   /* segments that open to whoever knows their secret */
    OFFERS_VIRTIO = 16,   /* it is a guest, with a disk and a network device; see guest.h */
    OFFERS_TRUST = 32,    /* GUEST_REPORT and CALL_RANDOM */
};

#define NEVER (~0UL)

/* Why a thread stopped. Above STOP_BITS, a waiting thread gives the time that its timer is set to,
 * or all ones. STOP_EXITED ends every thread of the enclave. STOP_ASKING is an OCALL, or the
 * design's own. */
enum stop { STOP_PAUSED, STOP_EXITED, STOP_WAITING, STOP_ASKING };
#define STOP_BITS 8

/* The monitor adds to a ring of bytes, and the listener takes from it. Both counts only grow. */
struct inbox {
    u64 added, taken;
    u8 ring[];
};

/* The measurement is SHA-256(SHA-256(runtime) || port || the digest given to CALL_MEASURE), where
 * port is one byte: 1 for a user-mode enclave, or 0. The monitor signs SHA-256 of all before the
 * signature. */
struct report {
    u8 measurement[32], nonce[32], signature[64];
};

enum sbi_error {
    SBI_OK = 0,
    SBI_FAILED = -1,
    SBI_NOT_SUPPORTED = -2,
    SBI_INVALID_PARAMETER = -3,
    SBI_DENIED = -4,
    SBI_INVALID_ADDRESS = -5,
    SBI_ALREADY_AVAILABLE = -6,
    SBI_INVALID_STATE = -10, /* try again later: a ring is full, or a thread is in the way */
};

struct sbi_result {
    long error;
    u64 value;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): an assembler template takes none */
#define SBI_CALL_BY(instruction, extension, function, arguments)                                   \
    ({                                                                                             \
        register u64 a0 __asm__("a0") = (arguments)[0], a1 __asm__("a1") = (arguments)[1];         \
        register u64 a2 __asm__("a2") = (arguments)[2], a3 __asm__("a3") = (arguments)[3];         \
        register u64 a4 __asm__("a4") = (arguments)[4];                                            \
        register u64 a6 __asm__("a6") = (function), a7 __asm__("a7") = (extension);                \
        __asm__ volatile(instruction                                                               \
                         : "+r"(a0), "+r"(a1)                                                      \
                         : "r"(a2), "r"(a3), "r"(a4), "r"(a6), "r"(a7)                             \
                         : "memory");                                                              \
        (struct sbi_result){(long)a0, a1};                                                         \
    })
/* NOLINTEND(bugprone-macro-parentheses) */

static inline struct sbi_result sbi_call(u64 extension, u64 function, const u64 arguments[5]) {
    return SBI_CALL_BY("ecall", extension, function, arguments);
}
#define monitor_call(function, ...) sbi_call(SBI_ENCLAVE, function, (u64[5]){__VA_ARGS__})

/* The log is a run of records, each a header and then `size` bytes. */
#define RECORD_MAGIC 0x4545541e
#define PROCESS_AUTHOR 0x8000 /* plus its number, for a process of the host after the first */

enum record_kind {
    RECORD_STDOUT = 1,
    RECORD_STDERR,
    RECORD_FAILURE,      /* text */
    RECORD_UNKNOWN_CALL, /* u64: a system call that the runtime lacks */
    RECORD_UNSUPPORTED,  /* text; only the monitor writes this and the next two */
    RECORD_EXIT,         /* u64: the code */
    RECORD_COUNTERS,     /* an array of struct counter */
    RECORD_MODULE,       /* text: the name of a module that the runtime has loaded */
    RECORD_FILE,         /* text: the path of a file to give back */
    RECORD_FILE_DATA,    /* more of its bytes */
    RECORD_REPORT,       /* from the host: u64, the enclave, and then a struct report */
    RECORD_CLIENT_EXIT,  /* from the host: u64, the code of one of its processes */
    RECORD_LAUNCH,       /* from the host: the struct handover of late_launch.h */
    RECORD_QUOTE,        /* from the host: the struct tpm_quote of tpm.h */
    RECORD_CPU_TIME,     /* from the host: u64, the microseconds that a process ran */
};

static inline bool is_output(u64 kind) {
    return kind == RECORD_STDOUT || kind == RECORD_STDERR || kind == RECORD_FILE ||
           kind == RECORD_FILE_DATA;
}

struct record {
    u32 magic;
    u16 kind, enclave;
    u32 size;
};

struct counter {
    u64 value;
    char name[40];
};

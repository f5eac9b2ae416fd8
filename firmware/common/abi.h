/* What the monitor, the host and the runtime agree on. The harness reads the records' numbers. */
#pragma once

#include "common/base.h"

#define SBI_CONSOLE 0x4442434e /* function 0: write(size, address) */
#define SBI_RESET 0x53525354   /* function 0: reset(type, reason) */
#define SBI_HARTS 0x48534d     /* function 0: start(hart, pc, its a1) */
#define SBI_IPI 0x735049       /* function 0: send(mask of harts, the hart of its bit 0) */
#define SBI_FENCE                                                                                  \
    0x52464e43                 /* function 0: fence.i, 1 and 2: sfence.vma; on harts as for an IPI \
                                */
#define SBI_ENCLAVE 0x08544545 /* in the range for experiments */

/* The functions of SBI_ENCLAVE. Addresses are physical, except `page` and those of an upcall. */
enum call {
    /* From the host. */
    CALL_CREATE,  /* (runtime, its size, input, its size, user mode?) gives the enclave */
    CALL_ENTER,   /* (enclave) gives an enum stop */
    CALL_RESUME,  /* (enclave) likewise */
    CALL_DESTROY, /* (enclave) */
    CALL_REPORT,  /* () logs the counters, and gives the log's size */
    /* From either. */
    CALL_LOG, /* (record kind, address, size) */
    /* From an enclave, which starts with (its id, pinned region, its size, size of a chunk). */
    CALL_PAUSE,
    CALL_EXIT,       /* (code) */
    CALL_ALLOCATE,   /* () gives a chunk */
    CALL_READ_INPUT, /* (address, offset, size) */
    /* From a user-mode enclave. */
    CALL_MAP,        /* (page, frame, size, protection) */
    CALL_UNMAP,      /* (page) */
    CALL_LOOKUP,     /* (page) gives the frame plus the log2 of its size */
    CALL_SET_UPCALL, /* (pc, address of a struct frame, its virtual address) */
    CALL_RETURN,     /* () loads that frame */
};

enum stop { STOP_PAUSED, STOP_EXITED };

enum sbi_error {
    SBI_OK = 0,
    SBI_FAILED = -1,
    SBI_NOT_SUPPORTED = -2,
    SBI_INVALID_PARAMETER = -3,
    SBI_DENIED = -4,
    SBI_INVALID_ADDRESS = -5,
    SBI_ALREADY_AVAILABLE = -6,
};

struct sbi_result {
    long error;
    u64 value;
};

static inline struct sbi_result sbi_call(u64 extension, u64 function, const u64 arguments[5]) {
    register u64 a0 __asm__("a0") = arguments[0], a1 __asm__("a1") = arguments[1];
    register u64 a2 __asm__("a2") = arguments[2], a3 __asm__("a3") = arguments[3];
    register u64 a4 __asm__("a4") = arguments[4];
    register u64 a6 __asm__("a6") = function, a7 __asm__("a7") = extension;
    __asm__ volatile("ecall"
                     : "+r"(a0), "+r"(a1)
                     : "r"(a2), "r"(a3), "r"(a4), "r"(a6), "r"(a7)
                     : "memory");
    return (struct sbi_result){(long)a0, a1};
}
#define monitor_call(function, ...) sbi_call(SBI_ENCLAVE, function, (u64[5]){__VA_ARGS__})

/* The log is a run of records, each a header and then `size` bytes. */
#define RECORD_MAGIC 0x4545541e
#define RECORD_STDOUT 1
#define RECORD_STDERR 2
#define RECORD_FAILURE 3      /* text */
#define RECORD_UNKNOWN_CALL 4 /* u64: a system call that the runtime lacks */
#define RECORD_UNSUPPORTED 5  /* text; from here on, only the monitor writes them */
#define RECORD_EXIT 6         /* u64: the code */
#define RECORD_COUNTERS 7     /* an array of struct counter */

struct record {
    u32 magic;
    u16 kind, enclave;
    u32 size;
};

struct counter {
    u64 value;
    char name[40];
};

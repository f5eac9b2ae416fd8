/* An enclave's input, which lies in the host's memory. teesim/jobs/launch.py writes it.
 *
 * It begins with a struct launch, whose digest completes the enclave's measurement. That holds the
 * digests of the program, its arguments and its root folder, and a folder those of its files. So
 * whatever the host later changes is caught when it is read. */
#pragma once

#include "common/crypto/crypto.h"
#include "runtime/calls/calls.h"

enum module {
    MODULE_ALLOCATOR,
    MODULE_FUTEX,
    MODULE_UART,
    MODULE_VFS,
    MODULE_NETWORK,
    MODULE_PROCESS,
    MODULE_COMM,
    MODULE_EXTRAS,
    MODULES
};

struct extent {
    u64 offset, size;
};

struct measured {
    struct extent extent;
    u8 digest[DIGEST_SIZE];
};

/* A folder's content is a run of these, each padded to 8 bytes. A link's content is its target. */
struct packed_entry {
    struct measured content;
    u32 mode, name_size;
    char name[];
};

#define NO_SEED (~0UL) /* on a board, where random bytes come from the monitor */

struct launch {
    u64 megapages; /* runtime.pages is 2MiB */
    u64 seed, timer_frequency;
    u64 argument_count, environment_count;
    struct extent strings, program, standard_input; /* only the last has no digest */
    u8 strings_digest[DIGEST_SIZE], program_digest[DIGEST_SIZE];
    struct measured root;
    struct measured path, outputs; /* each path ends in a NUL */
    u64 verify, harts;
    u64 memory_limit; /* the most that the monitor could ever grant */
    u64 has_peer;     /* sockets may reach across the enclave's boundary */
    u64 marks_code;   /* the monitor wants CALL_MARK_CODE */
    u64 makes_ocalls; /* runtime.ocalls */
    char isa[256];    /* as the setting has it */

    u64 allowed_modules; /* the permission table: a bit for each */
    u8 module_key[KEY_SIZE];
    struct extent modules[MODULES]; /* an image, and then its signature */
    u8 routes[SYSTEM_CALLS];        /* 1 + the module that serves the call, or 0 */
};

extern struct launch launch;

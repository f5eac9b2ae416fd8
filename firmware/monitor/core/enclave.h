/* The life cycle: create, enter, pause, resume, exit, destroy. */
#pragma once

#include "common/sv39.h"
#include "monitor/core/binding.h"

enum enclave_state {
    ENCLAVE_FREE,
    ENCLAVE_FRESH,
    ENCLAVE_RUNNING,
    ENCLAVE_PAUSED,
    ENCLAVE_EXITED,
    ENCLAVE_DYING, /* a hart is scrubbing it */
};

#define NO_CHUNK (~0U)

struct span {
    u64 base, size;
};

struct enclave {
    u16 id;        /* from 1 */
    u16 last_hart; /* whose instruction cache is known to hold none of its old code */
    enum enclave_state state;
    struct span pinned; /* its runtime and page tables */
    struct span input;  /* in the host's memory */
    u64 newest_chunk;   /* the head of its list in the pool */
    struct enclave *next_free;
    struct context context;

    /* A user-mode enclave has its page tables kept, and its traps reflected, by the monitor. */
    bool user_mode;
    struct page_tables tables;
    struct {
        u64 pc, frame, frame_virtual;
    } upcall;
};

/* What an enclave exits with when the monitor ends it: that of a process killed by SIGSEGV. */
#define EXIT_KILLED 139

void enclaves_init(void);
struct enclave *enclave_find(u64 id); /* NULL if it is free or dying */

/* In the host, with the monitor's lock held. A failed creation gives NULL and changes nothing. */
struct enclave *enclave_create(struct span runtime, struct span input, bool user_mode);
void enclave_enter(struct enclave *enclave);
void enclave_destroy(struct enclave *enclave);

/* In the enclave; both return to the host. */
void enclave_pause(void);
void enclave_exit(u64 code);

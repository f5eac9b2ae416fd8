/* Enclaves and their threads, and an enclave's life cycle: create, exit, destroy. Every part of the
 * core builds on these types. */
#pragma once

#include "common/crypto/crypto.h"
#include "common/list.h"
#include "common/paging/user_port.h"
#include "monitor/core/binding.h"

enum enclave_state {
    ENCLAVE_FREE,
    ENCLAVE_FRESH,
    ENCLAVE_RUNNING, /* it has been entered; its threads have states of their own */
    ENCLAVE_EXITED,
    ENCLAVE_BUSY, /* a hart is hashing or scrubbing it, without the monitor's lock */
};

enum thread_state { THREAD_PAUSED, THREAD_RUNNING, THREAD_WAITING };

#define NO_CHUNK (~0U)
#define NO_HART MAX_HARTS

struct span {
    u64 base, size;
};

static inline u64 end_of(struct span span) { return span.base + span.size; }
static inline bool overlap(struct span one, struct span other) {
    return one.base < end_of(other) && other.base < end_of(one);
}

static inline struct span join(struct span one, struct span other) {
    u64 base = min(one.base, other.base);
    return (struct span){base, max(end_of(one), end_of(other)) - base};
}

struct thread {
    struct enclave *enclave;
    enum thread_state state;
    u8 number;
    u8 hart;          /* where it runs, or last ran unless code has changed since */
    u8 space;         /* of a user-mode enclave */
    bool interrupted; /* and not yet told */
    bool in_runtime;  /* preempted there, so that its registers may hold physical addresses */
    u64 timer;
    u64 run_time;       /* in ticks; while it runs, less the time at which it was entered */
    struct link queued; /* among those to announce, or those that are free */
    struct upcall upcall;
    struct context context;
};

struct enclave {
    u16 id; /* from 1 */
    u8 thread_count;
    bool user_mode; /* so that the monitor keeps its page tables, and reflects its traps */
    u32 locked;
    enum enclave_state state;
    u32 harts;          /* a bit for each that runs one of its threads */
    struct span pinned; /* its runtime and page tables */
    struct span input;  /* in the host's memory */
    u64 newest_chunk;   /* the head of its list in the pool */
    struct enclave *next_free;
    struct link hears, tells; /* its channels */
    struct link memberships;  /* of segments */
    u64 key;                  /* 0 unless the host has set one */
    struct span buffer;       /* in the host's memory, which both may write */
    struct span marshalling;  /* likewise, for its edge calls */
    bool measured;
    u8 measurement[DIGEST_SIZE]; /* until it is measured, the digest of its runtime */
    struct page_tables tables;
    struct thread *threads[MAX_HARTS + 1]; /* and then NULL */
    struct thread first_thread;
};

static inline bool in_a_buffer(const struct enclave *enclave, struct span span) {
    return within(span.base, span.size, enclave->buffer.base, end_of(enclave->buffer)) ||
           within(span.base, span.size, enclave->marshalling.base, end_of(enclave->marshalling));
}

#define each_thread(each, enclave)                                                                 \
    for (struct thread * (each) = (enclave)->threads[0]; each;                                     \
         (each) = (enclave)->threads[(each)->number + 1])

/* Guards what an enclave's threads change without the monitor's lock: its page tables and the order
 * of its regions. Whoever has it waits for nothing else. A lone thread has no rival, and pays
 * nothing.
 */
static inline void enclave_lock(struct enclave *enclave) {
    if (__builtin_expect(enclave->thread_count > 1, false))
        while (__atomic_exchange_n(&enclave->locked, 1, __ATOMIC_ACQUIRE)) {
        }
}

static inline void enclave_unlock(struct enclave *enclave) {
    if (__builtin_expect(enclave->thread_count > 1, false))
        __atomic_store_n(&enclave->locked, 0, __ATOMIC_RELEASE);
}

/* What an enclave exits with when the monitor ends it: that of a process killed by SIGSEGV. */
#define EXIT_KILLED 139

struct enclave *enclave_at(u64 id);
struct enclave *enclave_find(u64 id); /* NULL if it is free or busy */

/* In the host, with the monitor's lock held. A failed creation gives NULL and changes nothing. */
struct enclave *enclave_create(struct span runtime, struct span input, bool user_mode);
void enclave_destroy(struct enclave *enclave);

/* In the enclave. Ends all its threads, and returns to the host. */
void enclave_exit(u64 code);
void enclave_fail_authentication(u64 address); /* logs that, and exits */

/* The enclave pool: who owns each chunk, and where an enclave's next chunk goes. memory/ implements
 * it, and adds transfers, migration and devices. */
#pragma once

#include "common/layout.h"
#include "monitor/core/lifecycle/enclave.h"

#define OWNER_NOBODY 0
#define OWNER_HOST (MAX_ENCLAVES + 1)
#define OWNER_SEGMENT (MAX_ENCLAVES + 2)

extern struct pool {
    u64 chunks, chunk_size, chunk_shift;
    u64 pinned_size; /* a whole number of chunks */
    u16 *owners;     /* an enclave's id, or one of the above */
    u64 capacity;    /* the chunks that it had at boot; those past its end now are the host's */
    struct neighbours {
        u32 older, newer;
    } *lists;         /* each enclave's chunks, in the order in which it got them */
    u64 granted_size; /* what CALL_ALLOCATE gives: a chunk, unless that is a guest's */
} pool;

#define each_chunk(chunk, enclave)                                                                 \
    for (u64 chunk = (enclave)->newest_chunk; (chunk) != NO_CHUNK;                                 \
         (chunk) = pool.lists[chunk].older)

static inline u64 chunk_at(u64 address) { return (address - POOL_BASE) >> pool.chunk_shift; }
static inline u64 chunk_base(u64 chunk) { return POOL_BASE + (chunk << pool.chunk_shift); }
static inline struct span chunk_span(u64 first, u64 end) {
    return (struct span){chunk_base(first), (end - first) << pool.chunk_shift};
}
/* Any number will do for `chunk`. */
static inline bool owns_chunk(const struct enclave *enclave, u64 chunk) {
    return chunk < pool.chunks && pool.owners[chunk] == enclave->id;
}
static inline bool is_enclave(u64 owner) { return owner - 1 < MAX_ENCLAVES; }
static inline struct enclave *enclave_of(u64 chunk) {
    return is_enclave(pool.owners[chunk]) ? enclave_at(pool.owners[chunk]) : NULL;
}
static inline bool is_pinned(const struct enclave *enclave, u64 chunk) {
    return chunk_base(chunk) - enclave->pinned.base < enclave->pinned.size;
}

/* Memory there never changes owner, so an input is still the host's when it is read. */
static inline bool below_pool(struct span span) {
    return within(span.base, span.size, HOST_BASE, POOL_BASE);
}

void pool_init(void);
bool pool_owns(const struct enclave *enclave, struct span span);
bool host_owns(struct span span);

/* Whether it owns `span`, and has no page table there. */
bool may_use_frames(const struct enclave *enclave, struct span span);
/* Whether an enclave, or for NULL the host, may name `span` in a call; see memory/copy.h. */
bool may_use(const struct enclave *party, struct span span);

/* Claims `size` contiguous bytes, at a multiple of that size, and makes their start the enclave's
 * pinned region. Where there are none, logs that as unsupported. */
bool pool_claim_first(struct enclave *enclave, u64 size);
/* Likewise, at the lowest such address, whatever the placement says. */
bool pool_claim_lowest(struct enclave *enclave, u64 size);

/* Claims the least power of two of chunks that holds `size`. Where there are none, logs that as
 * unsupported, and gives a base of 0. */
struct span pool_claim_segment(u64 size);
void pool_release_segment(struct span span);

/* Claims one more chunk, where the placement says, and gives its address or 0. */
u64 pool_claim_next(struct enclave *enclave);
u64 pool_claim_for_host(void);
u64 pool_claim_first_free(struct enclave *enclave); /* whatever the placement says */

/* One draw of memory.fragmentation: whether a next chunk has to lie apart. */
bool pool_next_lies_apart(void);

/* Changes one chunk's owner, and nothing else. */
void pool_assign(u64 chunk, u64 owner);
void pool_assign_run(u64 first, u64 count, u64 owner);

/* Both take milliseconds, and serve other harts meanwhile. A design may forgo scrubbing. */
void scrub_chunk(u64 chunk);
void copy_chunk(u64 to, u64 from);

void pool_scrub(const struct enclave *enclave);
void pool_release(struct enclave *enclave);

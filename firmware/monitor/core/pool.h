/* The enclave pool: who owns each chunk, and where an enclave's next chunk goes. */
#pragma once

#include "common/layout.h"
#include "monitor/core/enclave.h"

extern struct pool {
    u64 chunks, chunk_size, chunk_shift;
    u64 pinned_size; /* a whole number of chunks */
    u16 *owners;     /* an enclave's id, or 0 */
} pool;

static inline u64 chunk_at(u64 address) { return (address - POOL_BASE) >> pool.chunk_shift; }
static inline u64 chunk_base(u64 chunk) { return POOL_BASE + (chunk << pool.chunk_shift); }
/* Any number will do for `chunk`. */
static inline bool owns_chunk(const struct enclave *enclave, u64 chunk) {
    return chunk < pool.chunks && pool.owners[chunk] == enclave->id;
}

void pool_init(void);
bool pool_owns(const struct enclave *enclave, struct span span);
bool host_owns(struct span span);

/* Whether an enclave, or for NULL the host, may name `span` in a call: it owns it, and the monitor
 * keeps no page table there. */
bool may_use(const struct enclave *party, struct span span);

/* Claims `size` contiguous bytes, at a multiple of that size, and makes their start the enclave's
 * pinned region. Where there are none, logs that as unsupported. */
bool pool_claim_first(struct enclave *enclave, u64 size);

/* Claims one more chunk, placed as memory.fragmentation says, and gives its address or 0. */
u64 pool_claim_next(struct enclave *enclave);

/* One draw of memory.fragmentation: whether a next chunk has to lie apart. */
bool pool_next_lies_apart(void);

void pool_scrub(const struct enclave *enclave);
void pool_release(struct enclave *enclave);

/* Where an enclave's chunks go. Each image links one placement, from monitor/placements/ or the
 * user's file. Its functions run with the monitor's lock held, and only choose: the core claims,
 * and stops the run if what was chosen is not free. */
#pragma once

#include "monitor/core/memory/free_chunks.h"
#include "monitor/core/pool.h"

struct placement {
    void (*init)(void); /* optional */

    /* A free chunk for the enclave, or NO_CHUNK, which it sees as running out of memory. `apart` is
     * the draw of memory.fragmentation, and asks for one that touches none of the enclave's.
     * memory.adjacent_fallbacks counts each time that the choice does all the same. */
    u64 (*next)(const struct enclave *enclave, bool apart);

    /* Optional. The first of `count` free chunks for a new enclave, a multiple of `count`, or
     * NO_CHUNK. Without it, enclaves start as far from one another as they can. */
    u64 (*first)(const struct enclave *enclave, u64 count);
};

extern const struct placement placement;

static inline bool touches(const struct enclave *enclave, u64 chunk) {
    return owns_chunk(enclave, chunk - 1) || owns_chunk(enclave, chunk + 1);
}

/* The first free chunk from there on that touches none of the enclave's, or NO_CHUNK. */
static inline u64 next_apart(const struct enclave *enclave, u64 from) {
    u64 chunk = next_free(from);
    while (chunk != NO_CHUNK && touches(enclave, chunk))
        chunk = next_free(chunk + 1);
    return chunk;
}

/* From `seed`. */
u64 pool_random(void);

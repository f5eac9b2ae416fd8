/* The set of free chunks, in which a search costs the same however full the pool is. */
#pragma once

#include "monitor/core/lifecycle/enclave.h"

void free_chunks_init(u64 count);
void set_free(u64 chunk, bool free);

/* Any number will do for `chunk`. */
bool is_free(u64 chunk);
u64 next_free(u64 chunk); /* the first from there on, or NO_CHUNK */

/* Adjacent chunks, the first of which leaves `remainder` when divided by `alignment`. */
struct run {
    u64 count, alignment, remainder;
};

/* The first such free run in [from, end), or NO_CHUNK. */
u64 next_free_run(struct run run, u64 from, u64 end);

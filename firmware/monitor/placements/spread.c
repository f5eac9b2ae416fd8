/* Grows an enclave at either end of what it has. A chunk that has to lie apart is a random one. */
#include "monitor/core/placement.h"

static u64 find_adjacent(const struct enclave *enclave) {
    each_chunk(chunk, enclave) {
        if (is_free(chunk + 1))
            return chunk + 1;
        if (is_free(chunk - 1))
            return chunk - 1;
    }
    return NO_CHUNK;
}

static u64 find_apart(const struct enclave *enclave) {
    u64 chunk = next_apart(enclave, pool_random() % pool.chunks);
    return chunk == NO_CHUNK ? next_apart(enclave, 0) : chunk;
}

static u64 next(const struct enclave *enclave, bool apart) {
    u64 chunk = apart ? find_apart(enclave) : find_adjacent(enclave);
    if (chunk == NO_CHUNK)
        chunk = apart ? find_adjacent(enclave) : find_apart(enclave);
    return chunk;
}

const struct placement placement = {.next = next};

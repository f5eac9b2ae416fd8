/* A placement, for --set memory.placement=FILE. This one takes the lowest free chunk that will do.
 * monitor/core/placement.h has the interface. */
#include "monitor/core/placement.h"
#include "monitor/core/plugin.h"

SETTING(lowest_chunk, 0, 0, 262143, "Where the search starts");
COUNTER(adjacent, "placement.adjacent");

static u64 next(const struct enclave *enclave, bool apart) {
    u64 chunk = apart ? next_apart(enclave, lowest_chunk) : next_free(lowest_chunk);
    if (chunk == NO_CHUNK)
        chunk = next_free(0);
    adjacent.value += touches(enclave, chunk);
    return chunk;
}

static u64 first(const struct enclave *enclave, u64 count) {
    return next_free_run((struct run){.count = count, .alignment = count}, 0, pool.chunks);
}

const struct placement placement = {.next = next, .first = first};

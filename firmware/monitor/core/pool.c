#include "monitor/core/pool.h"

#include "monitor/core/design.h"
#include "monitor/core/harts.h"
#include "monitor/core/log.h"
#include "teesim/marks.h"

COUNTER(claimed, "memory.chunks");
COUNTER(adjacent_fallbacks, "memory.adjacent_fallbacks");

struct pool pool;
static u32 *older;        /* for each owned chunk, the one that its enclave claimed before */
static u64 fragmentation; /* a chance, out of 2^32 */
static u64 random_state, first_claims;

#define each_chunk(chunk, enclave)                                                                 \
    for (u64 chunk = (enclave)->newest_chunk; (chunk) != NO_CHUNK; (chunk) = older[chunk])

void pool_init(void) {
    pool.chunk_size = setting("memory.chunk");
    pool.chunk_shift = __builtin_ctzl(pool.chunk_size);
    pool.chunks = setting("memory.pool") / pool.chunk_size;
    pool.pinned_size = align_up(setting("memory.pinned"), pool.chunk_size);
    pool.owners = allocate_table(pool.chunks, sizeof *pool.owners);
    older = allocate_table(pool.chunks, sizeof *older);
    fragmentation = setting("memory.fragmentation");
    random_state = setting("seed");
}

bool pool_owns(const struct enclave *enclave, struct span span) {
    if (!within(span.base, span.size, POOL_BASE, chunk_base(pool.chunks)))
        return false;
    for (u64 chunk = chunk_at(span.base); chunk_base(chunk) < span.base + span.size; chunk++)
        if (!owns_chunk(enclave, chunk))
            return false;
    return true;
}

bool host_owns(struct span span) { return within(span.base, span.size, HOST_BASE, POOL_BASE); }

bool may_use(const struct enclave *party, struct span span) {
    if (!party)
        return host_owns(span);
    return pool_owns(party, span) &&
           (end_of(span) <= party->tables.root || span.base >= party->tables.end);
}

static bool is_free(u64 chunk) { return chunk < pool.chunks && !pool.owners[chunk]; }

static u64 claim(struct enclave *enclave, u64 first, u64 count) {
    for (u64 chunk = first; chunk < first + count; chunk++) {
        pool.owners[chunk] = enclave->id;
        older[chunk] = enclave->newest_chunk;
        enclave->newest_chunk = chunk;
    }
    claimed.value += count;
    mark_owner(chunk_base(first), count * pool.chunk_size, enclave->id);
    return chunk_base(first);
}

bool pool_claim_first(struct enclave *enclave, u64 size) {
    u64 count = size / pool.chunk_size, places = pool.chunks / count;
    /* Starting at 0, 1/2, 1/4, 3/4 and so on leaves every enclave the most room to grow. */
    u64 start = __builtin_bitreverse32(first_claims++) * places >> 32;
    for (u64 tried = 0; tried < places; tried++) {
        u64 first = (start + tried) % places * count, found = 0;
        while (found < count && is_free(first + found))
            found++;
        if (found == count) {
            enclave->pinned = (struct span){claim(enclave, first, count), pool.pinned_size};
            return true;
        }
    }
    log_unsupported("enclave %lu needs %lu contiguous MiB, and memory.pool (%lu MiB) has none left",
                    (u64)enclave->id, size >> 20, pool.chunks * pool.chunk_size >> 20);
    return false;
}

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
    u64 chunk = next_random(&random_state) % pool.chunks;
    for (u64 tried = 0; tried < pool.chunks; tried++) {
        if (is_free(chunk) && !owns_chunk(enclave, chunk - 1) && !owns_chunk(enclave, chunk + 1))
            return chunk;
        chunk = chunk + 1 == pool.chunks ? 0 : chunk + 1;
    }
    return NO_CHUNK;
}

bool pool_next_lies_apart(void) { return next_random(&random_state) >> 32 < fragmentation; }

u64 pool_claim_next(struct enclave *enclave) {
    bool apart = pool_next_lies_apart();
    u64 chunk = apart ? find_apart(enclave) : find_adjacent(enclave);
    if (chunk == NO_CHUNK) {
        chunk = apart ? find_adjacent(enclave) : find_apart(enclave);
        adjacent_fallbacks.value += apart && chunk != NO_CHUNK;
    }
    return chunk == NO_CHUNK ? 0 : claim(enclave, chunk, 1);
}

void pool_scrub(const struct enclave *enclave) {
    const u64 piece = min(pool.chunk_size, 16 * PAGE_SIZE);
    each_chunk(chunk, enclave) {
        for (u64 offset = 0; offset < pool.chunk_size; offset += piece) {
            zero_pages(chunk_base(chunk) + offset, piece);
            harts_serve(); /* interrupts are off, and another hart may be waiting for this one */
        }
    }
}

void pool_release(struct enclave *enclave) {
    each_chunk(chunk, enclave) {
        pool.owners[chunk] = 0;
        mark_owner(chunk_base(chunk), pool.chunk_size, MARK_NOBODY);
    }
}

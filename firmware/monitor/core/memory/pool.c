#include "monitor/core/pool.h"

#include "common/settings.h"
#include "monitor/core/design.h"
#include "monitor/core/placement.h"
#include "monitor/core/support/harts.h"
#include "monitor/core/support/log.h"
#include "teesim/marks.h"

COUNTER(claimed, "memory.chunks");
COUNTER(adjacent_fallbacks, "memory.adjacent_fallbacks");

struct pool pool;
static u64 random_state, first_claims;

void pool_init(void) {
    pool.chunk_size = pool.granted_size = settings.memory.chunk;
    if (design_hosting()->chunk_setting)
        pool.chunk_size = setting(design_hosting()->chunk_setting);
    pool.chunk_shift = __builtin_ctzl(pool.chunk_size);
    if (design.metadata) /* the host has it all */
        return;
    pool.chunks = pool.capacity = settings.memory.pool / pool.chunk_size;
    pool.pinned_size = align_up(settings.memory.pinned, pool.granted_size);
    pool.owners = allocate_table(pool.chunks, sizeof *pool.owners);
    pool.lists = allocate_table(pool.chunks, sizeof *pool.lists);
    free_chunks_init(pool.chunks);
    random_state = settings.seed;
    if (placement.init)
        placement.init();
}

static bool has_owner(struct span span, u64 owner) {
    if (!within(span.base, span.size, POOL_BASE, chunk_base(pool.capacity)))
        return false;
    for (u64 chunk = chunk_at(span.base); chunk_base(chunk) < end_of(span); chunk++)
        if (pool.owners[chunk] != owner)
            return false;
    return true;
}

bool pool_owns(const struct enclave *enclave, struct span span) {
    return has_owner(span, enclave->id);
}

bool host_owns(struct span span) {
    return within(span.base, span.size, HOST_BASE, POOL_BASE) || has_owner(span, OWNER_HOST);
}

bool may_use_frames(const struct enclave *enclave, struct span span) {
    return pool_owns(enclave, span) &&
           (end_of(span) <= enclave->tables.root || span.base >= enclave->tables.end);
}

bool may_use(const struct enclave *party, struct span span) {
    if (!party)
        return host_owns(span);
    return !design_hosting()->may_use || design_hosting()->may_use(party, span);
}

static void set_owner(u64 chunk, u64 owner) {
    struct neighbours *links = &pool.lists[chunk];
    if (is_enclave(pool.owners[chunk])) {
        if (links->older != NO_CHUNK)
            pool.lists[links->older].newer = links->newer;
        if (links->newer != NO_CHUNK)
            pool.lists[links->newer].older = links->older;
        else
            enclave_of(chunk)->newest_chunk = links->older;
    }
    if (is_enclave(owner)) {
        struct enclave *enclave = enclave_at(owner);
        *links = (struct neighbours){enclave->newest_chunk, NO_CHUNK};
        if (links->older != NO_CHUNK)
            pool.lists[links->older].newer = chunk;
        enclave->newest_chunk = chunk;
    }
    pool.owners[chunk] = owner;
    set_free(chunk, owner == OWNER_NOBODY);
}

static u64 as_marked(u64 owner) {
    switch (owner) {
    case OWNER_NOBODY: return MARK_NOBODY;
    case OWNER_HOST: return MARK_HOST;
    case OWNER_SEGMENT: return MARK_MONITOR;
    default: return owner;
    }
}

void pool_assign_run(u64 first, u64 count, u64 owner) {
    for (u64 chunk = first; chunk < first + count; chunk++)
        set_owner(chunk, owner);
    mark_owner(chunk_base(first), count * pool.chunk_size, as_marked(owner));
}

void pool_assign(u64 chunk, u64 owner) { pool_assign_run(chunk, 1, owner); }

static u64 claim(u64 owner, u64 first, u64 count) {
    if (first == NO_CHUNK)
        return 0;
    claimed.value += count;
    pool_assign_run(first, count, owner);
    return chunk_base(first);
}

static u64 find_around(struct run run, u64 start) {
    u64 first = next_free_run(run, start, pool.chunks);
    return first == NO_CHUNK ? next_free_run(run, 0, pool.chunks) : first;
}

/* Starting at 0, 1/2, 1/4, 3/4 and so on leaves every enclave the most room to grow. */
static u64 find_room_to_grow(u64 count) {
    u64 start = __builtin_bitreverse32(first_claims) * (pool.chunks / count) >> 32;
    return find_around((struct run){count, count, 0}, start * count);
}

/* The placement may be a user's. */
static u64 checked(u64 first, u64 count) {
    if (first != NO_CHUNK && first % count)
        monitor_panic("memory.placement chose chunk %lu, which is no multiple of %lu", first,
                      count);
    for (u64 index = 0; first != NO_CHUNK && index < count; index++)
        if (!is_free(first + index))
            monitor_panic("memory.placement chose chunk %lu, which is not free", first + index);
    return first;
}

static u64 find_lowest(u64 size) {
    u64 count = size / pool.chunk_size;
    return next_free_run((struct run){count, count, 0}, 0, pool.chunks);
}

static bool claim_pinned(struct enclave *enclave, u64 first, u64 size) {
    u64 base = claim(enclave->id, first, size / pool.chunk_size);
    if (!base) {
        log_unsupported(
            "enclave %lu needs %lu contiguous MiB, and memory.pool (%lu MiB) has none left",
            (u64)enclave->id, size >> 20, pool.chunks * pool.chunk_size >> 20);
        return false;
    }
    first_claims++;
    enclave->pinned = (struct span){base, pool.pinned_size};
    return true;
}

bool pool_claim_first(struct enclave *enclave, u64 size) {
    u64 count = size / pool.chunk_size;
    u64 first = placement.first ? checked(placement.first(enclave, count), count)
                                : find_room_to_grow(count);
    return claim_pinned(enclave, first, size);
}

bool pool_claim_lowest(struct enclave *enclave, u64 size) {
    return claim_pinned(enclave, find_lowest(size), size);
}

struct span pool_claim_segment(u64 size) {
    u64 rounded = pool.chunk_size;
    while (rounded < size)
        rounded *= 2;
    u64 base = claim(OWNER_SEGMENT, find_lowest(rounded), rounded / pool.chunk_size);
    if (!base)
        log_unsupported("a segment needs %lu contiguous KiB, and memory.pool has none left",
                        rounded >> 10);
    return (struct span){base, rounded};
}

void pool_release_segment(struct span span) {
    for (u64 chunk = chunk_at(span.base); chunk < chunk_at(end_of(span)); chunk++)
        pool_assign(chunk, OWNER_NOBODY);
}

/* A third of the way along is where the order above comes near last. */
u64 pool_claim_for_host(void) {
    return claim(OWNER_HOST, find_around((struct run){1, 1, 0}, pool.chunks / 3), 1);
}

u64 pool_claim_first_free(struct enclave *enclave) { return claim(enclave->id, next_free(0), 1); }

u64 pool_random(void) { return next_random(&random_state); }

bool pool_next_lies_apart(void) { return pool_random() >> 32 < settings.memory.fragmentation; }

u64 pool_claim_next(struct enclave *enclave) {
    bool apart = pool_next_lies_apart();
    u64 chunk = checked(placement.next(enclave, apart), 1);
    adjacent_fallbacks.value += apart && touches(enclave, chunk);
    return claim(enclave->id, chunk, 1);
}

/* Interrupts are off, and another hart may be waiting for this one. */
#define each_piece(offset, size)                                                                   \
    for (u64 size = min(pool.chunk_size, 16 * PAGE_SIZE), (offset) = 0;                            \
         (offset) < pool.chunk_size; (offset) += (size), harts_serve())

void scrub_chunk(u64 chunk) {
    if (design.leaves_memory_unscrubbed)
        return;
    mark_chore_begin(CHORE_SCRUBBING);
    each_piece(offset, size) { design_hosting()->scrub(chunk_base(chunk) + offset, size); }
    mark_chore_end(CHORE_SCRUBBING);
}

void copy_chunk(u64 to, u64 from) {
    each_piece(offset, size) {
        memcpy((u8 *)chunk_base(to) + offset, (const u8 *)chunk_base(from) + offset, size);
    }
}

void pool_scrub(const struct enclave *enclave) {
    each_chunk(chunk, enclave) { scrub_chunk(chunk); }
}

void pool_release(struct enclave *enclave) {
    while (enclave->newest_chunk != NO_CHUNK)
        pool_assign(enclave->newest_chunk, OWNER_NOBODY);
}

/* Shrinking first finds a place for everything in the way, so that it can fail with nothing
 * changed.
 */
#include "monitor/core/memory/boundary.h"

#include "monitor/core/design.h"
#include "monitor/core/memory/free_chunks.h"
#include "monitor/core/memory/migration.h"
#include "monitor/core/memory/transfer.h"
#include "monitor/core/pool.h"
#include "monitor/core/sharing/channels.h"

/* Either end may lie in what the enclave has mapped as one megapage. */
static struct span with_megapages(const struct enclave *enclave, struct span span) {
    struct span low = {align_down(span.base, MEGAPAGE_SIZE), MEGAPAGE_SIZE};
    struct span high = {align_down(end_of(span) - 1, MEGAPAGE_SIZE), MEGAPAGE_SIZE};
    span = pool_owns(enclave, low) ? join(span, low) : span;
    return pool_owns(enclave, high) ? join(span, high) : span;
}

static struct span with_upcall_frames(const struct enclave *enclave, struct span span) {
    each_thread(thread, enclave) {
        struct span frame = {thread->upcall.frame, sizeof(struct frame)};
        span = overlap(span, frame) ? join(span, frame) : span;
    }
    return span;
}

/* The chunks that have to stay side by side with this one. */
static struct span block_around(const struct enclave *enclave, u64 chunk) {
    struct span block = chunk_span(chunk, chunk + 1);
    for (u64 before = 0; block.size != before;) {
        before = block.size;
        if (overlap(block, enclave->pinned))
            block = join(block, enclave->pinned);
        block = with_rings(enclave, with_upcall_frames(enclave, with_megapages(enclave, block)));
        block = chunk_span(chunk_at(block.base), chunk_at(end_of(block) - 1) + 1);
    }
    return block;
}

/* It keeps its alignment. */
static bool find_place(const struct enclave *enclave, struct span block, u64 end) {
    u64 first = chunk_at(block.base), count = block.size / pool.chunk_size;
    u64 aligned_to = overlap(block, enclave->pinned) ? enclave->pinned.size
                     : block.size >= MEGAPAGE_SIZE   ? MEGAPAGE_SIZE
                                                     : 0;
    u64 alignment = max(aligned_to / pool.chunk_size, 1);
    u64 place = next_free_run((struct run){count, alignment, first % alignment}, 0, end);
    for (u64 index = 0; place != NO_CHUNK && index < count; index++)
        migration_plan(first + index, place + index);
    return place != NO_CHUNK;
}

/* Single chunks go last, since they fit in any gap. */
static bool find_places(u64 end, bool single) {
    for (u64 chunk = end; chunk < pool.chunks; chunk++) {
        const struct enclave *enclave = enclave_of(chunk);
        if (!enclave || migration_is_planned(chunk))
            continue;
        struct span block = block_around(enclave, chunk);
        if ((single || block.size > pool.chunk_size) && !find_place(enclave, block, end))
            return false;
    }
    return true;
}

static long shrink(u64 end) {
    for (u64 chunk = end; chunk < pool.chunks; chunk++) {
        if (pool.owners[chunk] == OWNER_SEGMENT || (enclave_of(chunk) && !design.gain))
            return SBI_NOT_SUPPORTED;
        if (enclave_of(chunk) && !can_migrate(enclave_of(chunk)))
            return SBI_INVALID_STATE;
    }
    if (!find_places(end, false) || !find_places(end, true)) {
        migration_cancel();
        return SBI_FAILED;
    }
    for (u64 chunk = end; chunk < pool.chunks; chunk++) {
        if (enclave_of(chunk))
            migrate(enclave_of(chunk));
        if (pool.owners[chunk] != OWNER_HOST)
            pool_assign(chunk, OWNER_HOST);
    }
    return SBI_OK;
}

long resize_pool(u64 size) {
    u64 end = size / pool.chunk_size;
    if (size % pool.chunk_size || end > pool.capacity)
        return SBI_INVALID_PARAMETER;
    if (end < pool.capacity && design.may_end_pool_at && !design.may_end_pool_at(chunk_base(end)))
        return SBI_NOT_SUPPORTED;
    long error = end < pool.chunks ? shrink(end) : SBI_OK;
    if (end > pool.chunks)
        take_from_host(chunk_span(pool.chunks, end));
    if (!error)
        pool.chunks = end;
    return error;
}

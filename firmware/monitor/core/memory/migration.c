#include "monitor/core/memory/migration.h"

#include "monitor/core/design.h"
#include "monitor/core/memory/free_chunks.h"
#include "monitor/core/pool.h"
#include "monitor/core/sharing/channels.h"
#include "monitor/core/support/harts.h"
#include "monitor/core/support/log.h"

#define FRAME_NUMBER_BITS 44

COUNTER(migrated, "memory.migrated_chunks");

static int *distances; /* how many chunks away each is to go, or 0 */

void migration_init(void) { distances = allocate_table(pool.capacity, sizeof *distances); }

bool can_migrate(const struct enclave *enclave) {
    if (enclave->state == ENCLAVE_BUSY || enclave->harts)
        return false;
    each_thread(thread, enclave) {
        bool paging = *context_saved_satp(&thread->context) >= SATP_SV39;
        if (enclave->state == ENCLAVE_RUNNING && (thread->in_runtime || !paging))
            return false;
    }
    return true;
}

void migration_plan(u64 from, u64 to) {
    distances[from] = (int)(to - from);
    set_free(to, false);
}

bool migration_is_planned(u64 chunk) { return distances[chunk]; }

void migration_cancel(void) {
    for (u64 chunk = 0; chunk < pool.chunks; chunk++) {
        if (distances[chunk])
            set_free(chunk + distances[chunk], true);
        distances[chunk] = 0;
    }
}

/* Where what lay at `address` now lies. An address in another's memory stays as it is, so that an
 * enclave cannot learn where that went. */
static u64 moved(const struct enclave *enclave, u64 address) {
    u64 chunk = chunk_at(address);
    return owns_chunk(enclave, chunk) ? address + distances[chunk] * pool.chunk_size : address;
}

/* `word` has a frame's number, `shift` bits up. */
static void mend_frame_number(const struct enclave *enclave, u64 *word, unsigned shift) {
    u64 frame = (*word >> shift) % (1UL << FRAME_NUMBER_BITS) * PAGE_SIZE;
    *word += (u64)((long)(moved(enclave, frame) - frame) / (long)PAGE_SIZE) << shift;
}

static void mend_tables(struct enclave *enclave) {
    u64 end = enclave->user_mode ? enclave->tables.next : end_of(enclave->pinned);
    for (u64 table = enclave->pinned.base + RUNTIME_SIZE; table < end; table += PAGE_SIZE) {
        for (u64 *pte = (u64 *)table; pte < (u64 *)(table + PAGE_SIZE); pte++)
            if (*pte & (PTE_VALID | PTE_HOLDS_FRAME))
                mend_frame_number(enclave, pte, 10);
        harts_serve();
    }
    if (enclave->user_mode)
        sv39_moved(&enclave->tables, moved(enclave, enclave->tables.root));
}

static void mend_threads(struct enclave *enclave) {
    each_thread(thread, enclave) {
        mend_frame_number(enclave, context_saved_satp(&thread->context), 0);
        thread->upcall.frame = moved(enclave, thread->upcall.frame);
        thread->hart = NO_HART;
    }
    if (enclave->state == ENCLAVE_FRESH) {
        struct frame *start = &enclave->first_thread.context.frame;
        start->pc = moved(enclave, start->pc);
        start->a[1] = moved(enclave, start->a[1]);
    }
}

static void move_chunk(struct enclave *enclave, u64 from) {
    u64 to = from + distances[from];
    pool_assign(to, enclave->id);
    copy_chunk(to, from);
    scrub_chunk(from);
    pool_assign(from, OWNER_NOBODY);
    distances[from] = 0;
    migrated.value++;
}

void migrate(struct enclave *enclave) {
    mend_tables(enclave);
    mend_threads(enclave);
    channels_move(enclave, moved);

    /* The pinned region goes first, since a design tells it from other chunks by its address. */
    struct span pinned = enclave->pinned;
    enclave->pinned.base = moved(enclave, pinned.base);
    for (u64 chunk = chunk_at(pinned.base); chunk < chunk_at(end_of(pinned)); chunk++)
        if (distances[chunk])
            move_chunk(enclave, chunk);

    for (u64 chunk = enclave->newest_chunk, older; chunk != NO_CHUNK; chunk = older) {
        u64 to = chunk + distances[chunk];
        older = pool.lists[chunk].older;
        if (to != chunk) {
            design.lose(enclave, chunk);
            move_chunk(enclave, chunk);
            design.gain(enclave, to);
        }
    }
}

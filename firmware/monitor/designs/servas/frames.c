/* The host chooses every frame, and the monitor keeps no record of them. Giving a frame a tweak
 * voids what it held, so a host that gives one twice only makes its former user fail. */
#include "common/settings.h"
#include "monitor/core/pool.h"
#include "monitor/core/support/harts.h"
#include "monitor/designs/servas/servas.h"
#include "teesim/marks.h"

bool is_hosts_ram(struct span frames) {
    return within(frames.base, frames.size, HOST_BASE, POOL_BASE + settings.memory.pool);
}

/* The core follows pointers in metadata, so none may be replaced while it is in use. */
static bool is_metadata(u64 frame) { return !opens(normal(frame)) && opens(as_metadata(frame)); }

bool may_initialise(struct span frames, u64 alignment) {
    if ((frames.base | frames.size) % alignment || !is_hosts_ram(frames))
        return false;
    for (u64 frame = frames.base; frame < end_of(frames); frame += PAGE_SIZE)
        if (is_metadata(frame))
            return false;
    return true;
}

/* The harts in a RETAGGING block, and whether one wants a page for metadata. */
static u32 retagging;
#define WANTED (1U << 31)

bool retagging_begin(void) {
    while (__atomic_fetch_add(&retagging, 1, __ATOMIC_ACQUIRE) & WANTED) {
        __atomic_fetch_sub(&retagging, 1, __ATOMIC_RELAXED);
        while (__atomic_load_n(&retagging, __ATOMIC_RELAXED) & WANTED)
            harts_serve();
    }
    return true;
}

void retagging_end(const bool *) { __atomic_fetch_sub(&retagging, 1, __ATOMIC_RELEASE); }

bool take_for_metadata(u64 page) {
    struct span frames = {page, PAGE_SIZE};
    __atomic_fetch_or(&retagging, WANTED, __ATOMIC_RELAXED);
    while (__atomic_load_n(&retagging, __ATOMIC_ACQUIRE) != WANTED)
        harts_serve();
    bool is_free = may_initialise(frames, PAGE_SIZE);
    if (is_free) {
        tweaked_zero(as_metadata(page), PAGE_SIZE);
        mark_taken(frames, MARK_MONITOR);
    }
    __atomic_fetch_and(&retagging, ~WANTED, __ATOMIC_RELEASE);
    return is_free;
}

/* To the checker, the pool is free memory that the host may use, and the rest is the host's. */
void mark_taken(struct span frames, u64 owner) {
    if (below_pool(frames))
        mark_offer(frames.base, frames.size, MARK_HOST);
    mark_owner(frames.base, frames.size, owner);
}

void mark_zeroed(struct span frames) {
    mark_owner(frames.base, frames.size, MARK_NOBODY);
    if (below_pool(frames))
        mark_owner(frames.base, frames.size, MARK_HOST);
}

void return_frames(struct span frames) {
    tweaked_zero(normal(frames.base), frames.size);
    mark_zeroed(frames);
}

long reclaim_frames(struct span frames) {
    if ((frames.base | frames.size) % PAGE_SIZE || !is_hosts_ram(frames))
        return SBI_INVALID_ADDRESS;
    RETAGGING;
    mark_chore_begin(CHORE_SCRUBBING);
    for (u64 frame = frames.base; frame < end_of(frames); frame += PAGE_SIZE, harts_serve())
        if (!opens(normal(frame)) && !opens(as_metadata(frame)))
            return_frames((struct span){frame, PAGE_SIZE});
    mark_chore_end(CHORE_SCRUBBING);
    return SBI_OK;
}

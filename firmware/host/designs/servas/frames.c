#include "host/designs/servas/frames.h"

#include "common/layout.h"
#include "common/settings.h"
#include "host/designs/servas/os.h"
#include "teesim/servas.h"

static u32 locked;
static u64 taken[MAX_CHUNKS / 64], lowest_free, draws;
static u64 older[MAX_CHUNKS] __attribute__((section(".bss.uncleared"))); /* in the same list */

static u64 chunk_at(u64 address) { return (address - POOL_BASE) / settings.memory.chunk; }
static u64 chunk_base(u64 chunk) { return POOL_BASE + chunk * settings.memory.chunk; }
static bool is_taken(u64 chunk) { return taken[chunk / 64] >> chunk % 64 & 1; }

/* The lowest that does not begin at `avoided`. */
static u64 find(u64 count, u64 avoided) {
    u64 end = settings.memory.pool / settings.memory.chunk;
    while (lowest_free < end && is_taken(lowest_free))
        lowest_free++;
    for (u64 chunk = lowest_free, run = 0; chunk < end; chunk++) {
        run = is_taken(chunk) || (!run && chunk_base(chunk) == avoided) ? 0 : run + 1;
        if (run == count)
            return chunk_base(chunk + 1 - count);
    }
    return 0;
}

u64 frames_take(u64 *list, u64 size) {
    u64 chunk = settings.memory.chunk, count = align_up(size, chunk) / chunk;
    os_lock(&locked);
    u64 state = settings.seed + draws++;
    bool apart = next_random(&state) >> 32 < settings.memory.fragmentation;
    u64 base = (apart ? find(count, *list + chunk) : 0) ?: find(count, 0);
    for (u64 at = base; base && at < base + size; at += chunk) {
        taken[chunk_at(at) / 64] |= 1UL << chunk_at(at) % 64;
        older[chunk_at(at)] = *list;
        *list = at;
    }
    os_unlock(&locked);
    return base;
}

void frames_reclaim(u64 list) {
    for (; list; list = older[chunk_at(list)])
        os_monitor_call(SERVAS_RECLAIM, list, settings.memory.chunk);
}

void frames_free(u64 list) {
    os_lock(&locked);
    for (u64 chunk; list; list = older[chunk]) {
        chunk = chunk_at(list);
        taken[chunk / 64] &= ~(1UL << chunk % 64);
        lowest_free = min(lowest_free, chunk);
    }
    os_unlock(&locked);
}

/* What either host makes of memory.reclaim. `fail` logs a failure. */
#pragma once

#include "common/abi.h"
#include "common/layout.h"
#include "common/settings.h"

typedef void failure_log(const char *pattern, ...);

/* For what CALL_RESIZE_POOL gave, unless that was worth another try. */
static inline void explain_refusal(long error, failure_log *fail) {
    if (error == SBI_NOT_SUPPORTED)
        fail("memory.reclaim: an enclave lies there, which this tee cannot move; lower it");
    else if (error)
        fail("memory.reclaim: what is left of the pool cannot hold the enclaves; lower it");
}

/* The memory has to be mapped at its physical address. */
static inline void use_reclaimed(failure_log *fail) {
    u64 end = POOL_BASE + settings.memory.pool;
    for (u64 page = end - settings.memory.reclaim; page < end; page += PAGE_SIZE) {
        /* A different word of each page, so that the words do not share a cache set. */
        volatile u64 *word = (u64 *)page + page / PAGE_SIZE % (PAGE_SIZE / sizeof *word);
        if (*word && settings.memory.scrubbed)
            return fail("the memory that the monitor gave back holds data at 0x%lx", (u64)word);
        *word = ~0UL;
    }
}

static inline void explain_early_end(u64 refusals, failure_log *fail) {
    if (refusals)
        fail("the enclaves ended before the host had memory.reclaim back: one could not be "
             "moved at each of %lu tries; lower scheduler.tick to try more often",
             refusals);
    else
        fail("the enclaves ended before memory.reclaim_at; lower it");
}

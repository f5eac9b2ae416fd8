#include "host/builtin/kernel/reclaim.h"

#include "common/layout.h"
#include "common/riscv.h"
#include "common/settings.h"
#include "host/host.h"

static u64 interval, refusals, due = NEVER;

void reclaim_init(u64 retry_interval) { interval = retry_interval; }

void reclaim_start(void) {
    if (settings.memory.reclaim)
        due = csr_read(time) + host_ticks(settings.memory.reclaim_at);
}

u64 reclaim_due(void) { return due; }

bool reclaim_try(void) {
    long error =
        monitor_call(CALL_RESIZE_POOL, settings.memory.pool - settings.memory.reclaim).error;
    due = NEVER;
    if (error == SBI_INVALID_STATE) {
        refusals++;
        due = csr_read(time) + interval;
    } else if (error == SBI_NOT_SUPPORTED) {
        host_fail("memory.reclaim: an enclave lies there, which this tee cannot move; lower it");
    } else if (error) {
        host_fail("memory.reclaim: what is left of the pool cannot hold the enclaves; lower it");
    }
    return !error;
}

void reclaim_use(void) {
    u64 end = POOL_BASE + settings.memory.pool;
    for (u64 page = end - settings.memory.reclaim; page < end; page += PAGE_SIZE) {
        /* A different word of each page, so that the words do not share a cache set. */
        volatile u64 *word = (u64 *)page + page / PAGE_SIZE % (PAGE_SIZE / sizeof *word);
        if (*word && settings.memory.scrubbed)
            return host_fail("the memory that the monitor gave back holds data at 0x%lx",
                             (u64)word);
        *word = ~0UL;
    }
}

void reclaim_finish(void) {
    if (due != NEVER && refusals)
        host_fail("the enclaves ended before the host had memory.reclaim back: one could not be "
                  "moved at each of %lu tries; lower scheduler.tick to try more often",
                  refusals);
    else if (due != NEVER)
        host_fail("the enclaves ended before memory.reclaim_at; lower it");
    due = NEVER;
}

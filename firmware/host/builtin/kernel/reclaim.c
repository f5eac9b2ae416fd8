#include "host/builtin/kernel/reclaim.h"

#include "common/riscv.h"
#include "common/settings.h"
#include "host/host.h"
#include "host/reclaiming.h"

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
    } else {
        explain_refusal(error, host_fail);
    }
    return !error;
}

void reclaim_use(void) { use_reclaimed(host_fail); }

void reclaim_finish(void) {
    if (due != NEVER)
        explain_early_end(refusals, host_fail);
    due = NEVER;
}

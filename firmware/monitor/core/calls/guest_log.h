/* GUESTS_LOG, for a design whose host hears its guests' output and sees them end. */
#pragma once

#include "monitor/core/pool.h"
#include "monitor/core/support/log.h"

/* A record with no kind is not logged. */
static inline long log_for_guest(const u64 *argument, struct counter *completed) {
    u64 guest = argument[0], kind = argument[1];
    struct span text = {argument[2], argument[3]};
    if (!host_owns(text))
        return SBI_INVALID_ADDRESS;
    if (guest > MAX_GUESTS || kind > RECORD_FILE_DATA || kind == RECORD_COUNTERS)
        return SBI_INVALID_PARAMETER;
    __atomic_fetch_add(&completed->value, kind == RECORD_EXIT, __ATOMIC_RELAXED);
    if (kind)
        log_record_of(guest, kind, (const void *)text.base, text.size);
    return SBI_OK;
}

#include "monitor/core/memory/transfer.h"

#include "monitor/core/design.h"
#include "monitor/core/host_view.h"
#include "monitor/core/lifecycle/user_mode.h"
#include "monitor/core/pool.h"
#include "monitor/core/sharing/channels.h"
#include "monitor/core/sharing/rights.h"
#include "monitor/core/support/log.h"
#include "teesim/marks.h"

COUNTER(transferred, "memory.transferred_chunks");

struct sbi_result allocate_for_host(void) {
    return design.gain ? unless_zero(pool_claim_for_host()) : only(SBI_NOT_SUPPORTED);
}

/* The host cannot load it again, since serving its faults takes the lock. */
static void shut_out_host(struct span span) {
    channels_close_within(NULL, span);
    host_view_forget();
}

void take_from_host(struct span span) {
    shut_out_host(span);
    for (u64 chunk = chunk_at(span.base); chunk < chunk_at(end_of(span)); chunk++) {
        scrub_chunk(chunk);
        pool_assign(chunk, OWNER_NOBODY);
    }
}

static void hand_over(struct enclave *giver, struct enclave *taker, struct span span) {
    u64 harts = (giver ? giver->harts : 0) | (taker ? taker->harts : 0);
    views_hold(harts);
    if (giver) {
        channels_close_within(giver, span);
        if (giver->user_mode)
            user_mode_forget(giver, span);
    } else {
        shut_out_host(span);
    }
    mark_offer(span.base, span.size, giver ? giver->id : MARK_HOST);
    for (u64 chunk = chunk_at(span.base); chunk < chunk_at(end_of(span)); chunk++) {
        if (giver)
            design.lose(giver, chunk);
        pool_assign(chunk, taker ? taker->id : OWNER_HOST);
        if (taker)
            design.gain(taker, chunk);
        transferred.value++;
    }
    if (this_hart()->enclave)
        design.enter(this_hart()->enclave);
    views_release(harts);
}

long transfer(struct enclave *giver, struct enclave *taker, struct span span) {
    if (!design.gain)
        return SBI_NOT_SUPPORTED;
    if ((giver && giver == taker) || span.size == 0 || (span.base | span.size) % pool.chunk_size)
        return SBI_INVALID_PARAMETER;
    if (!within(span.base, span.size, POOL_BASE, chunk_base(pool.chunks)) ||
        !may_use(giver, span) || (giver && overlap(span, giver->pinned)))
        return SBI_INVALID_ADDRESS;
    if (taker && taker->state == ENCLAVE_EXITED)
        return SBI_DENIED;
    if (giver || taker)
        hand_over(giver, taker, span);
    else
        take_from_host(span);
    return SBI_OK;
}

/* The baseline for confidential guests. The host is an ordinary hypervisor, and the monitor only
 * its firmware, which protects nothing and keeps the log. */
#include "monitor/core/design.h"

#include "common/virtualization/guest.h"
#include "monitor/core/calls/calls.h"
#include "monitor/core/pmp.h"
#include "monitor/core/pool.h"
#include "monitor/core/support/log.h"
#include "teesim/marks.h"

COUNTER(completed, "enclaves.completed");
COUNTER(peak_live, "enclaves.peak_live");

static void init(void) {
    mark_unprotected();
    pool_assign_run(0, pool.capacity, OWNER_HOST);
}

static void open_everything(void) { pmp_load_only(PMP_EVERYTHING); }

static void leave(void) {}

/* A record with no kind says that a guest has been made. The host makes all before it ends any. */
static long log_for_guest(u64 guest, u64 kind, struct span text) {
    if (!host_owns(text))
        return SBI_INVALID_ADDRESS;
    if (guest > MAX_GUESTS || kind > RECORD_FILE_DATA || kind == RECORD_COUNTERS)
        return SBI_INVALID_PARAMETER;
    __atomic_fetch_add(&completed.value, kind == RECORD_EXIT, __ATOMIC_RELAXED);
    if (kind)
        log_record_of(guest, kind, (const void *)text.base, text.size);
    else
        peak_live.value = max(peak_live.value, guest);
    return SBI_OK;
}

static void call(void) {
    struct frame *frame = &this_hart()->frame;
    u64 function = frame->a[6], *argument = frame->a;
    if (frame->a[7] != SBI_ENCLAVE || function == CALL_LOG || function == CALL_REPORT)
        serve_call();
    else if (function == GUESTS_KIND)
        answer(frame, unless_zero(NORMAL_GUESTS));
    else if (function == GUESTS_LOG)
        answer(frame, only(log_for_guest(argument[0], argument[1],
                                         (struct span){argument[2], argument[3]})));
    else
        answer(frame, only(SBI_NOT_SUPPORTED));
}

static const struct hosting hosting = {.call = call, .trap = context_pass_on, .guests = true};

const struct design design = {
    .init = init,
    .init_hart = open_everything,
    .leave = leave,
    .hosting = &hosting,
};

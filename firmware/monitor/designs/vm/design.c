/* The baseline for confidential guests. The host is an ordinary hypervisor, and the monitor only
 * its firmware, which protects nothing and keeps the log. */
#include "monitor/core/design.h"

#include "common/settings.h"
#include "common/virtualization/guest.h"
#include "monitor/core/calls/calls.h"
#include "monitor/core/calls/guest_log.h"
#include "monitor/core/pmp.h"
#include "monitor/core/pool.h"
#include "monitor/core/support/harts.h"
#include "teesim/marks.h"

COUNTER(completed, "enclaves.completed");
COUNTER(peak_live, "enclaves.peak_live");

static void init(void) {
    mark_unprotected();
    pool_assign_run(0, pool.capacity, OWNER_HOST);
}

static void open_everything(void) { pmp_load_only(PMP_EVERYTHING); }

/* KVM closes the cycle counter, by which workloads time themselves, and which a confidential guest
 * has. So it is opened again, on every hart, when the host asks what guests there are. */
static void leave(void) {
    if (settings.linux.guests)
        csr_write(hcounteren, ALL_COUNTERS);
}

static struct sbi_result kind_of_guests(void) {
    if (settings.linux.guests)
        harts_request(harts_online(), REQUEST_PROTECTION);
    return unless_zero(NORMAL_GUESTS);
}

/* A record with no kind says that a guest has been made. The host makes all before it ends any. */
static long log_or_count(const u64 *argument) {
    long error = log_for_guest(argument, &completed);
    if (!error && !argument[1])
        peak_live.value = max(peak_live.value, argument[0]);
    return error;
}

static void call(void) {
    struct frame *frame = &this_hart()->frame;
    u64 function = frame->a[6], *argument = frame->a;
    if (frame->a[7] != SBI_ENCLAVE || function == CALL_LOG || function == CALL_REPORT)
        serve_call();
    else if (function == GUESTS_KIND)
        answer(frame, kind_of_guests());
    else if (function == GUESTS_LOG)
        answer(frame, only(log_or_count(argument)));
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

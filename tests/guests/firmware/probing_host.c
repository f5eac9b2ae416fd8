/* A host that tries the monitor's limits. It logs each check that fails, and then "checked". */
#include "common/layout.h"
#include "common/sbi_base.h"
#include "common/settings.h"
#include "host/host.h"
#include "state.h"

static void bad_calls_are_refused(void) {
    CHECK(monitor_call(CALL_CREATE, MONITOR_BASE, 64, HOST_BASE, 64).error);
    CHECK(monitor_call(CALL_CREATE, HOST_BASE, 64, POOL_BASE - 8, 64).error);
    CHECK(monitor_call(CALL_CREATE, HOST_BASE, 0, HOST_BASE, 64).error);
    CHECK(monitor_call(CALL_CREATE, HOST_BASE, RUNTIME_SIZE + 1, HOST_BASE, 64).error);
    CHECK(monitor_call(CALL_CREATE, HOST_BASE, 64, HOST_BASE, -1UL).error);
    CHECK(monitor_call(CALL_ENTER, 0).error && monitor_call(CALL_ENTER, 1).error);
    CHECK(monitor_call(CALL_DESTROY, -1UL).error);
    CHECK(monitor_call(CALL_PAUSE).error && monitor_call(CALL_EXIT).error);
    CHECK(monitor_call(CALL_LOG, RECORD_STDOUT, MONITOR_BASE, 8).error);
    CHECK(sbi_call(SBI_CONSOLE, 0, (u64[5]){8, POOL_BASE}).error);
    CHECK(sbi_call(SBI_BASE, BASE_PROBE, (u64[5]){SBI_TIMER}).value);
    CHECK(!sbi_call(SBI_BASE, BASE_PROBE, (u64[5]){0x1234}).value);
    CHECK(sbi_call(0x1234, 0, (u64[5]){0}).error == SBI_NOT_SUPPORTED);
}

static void run_to_exit(u64 enclave) {
    CHECK(monitor_call(CALL_RESUME, enclave).error);
    struct sbi_result stop = monitor_call(CALL_ENTER, enclave);
    u64 pauses = 0;
    for (; !stop.error && stop.value == STOP_PAUSED; pauses++) {
        CHECK(state_is(1));
        CHECK(monitor_call(CALL_ENTER, enclave).error);
        stop = monitor_call(CALL_RESUME, enclave);
    }
    CHECK(pauses > 2);
    CHECK(state_is(1));
    CHECK(monitor_call(CALL_RESUME, enclave).error);
    CHECK(!monitor_call(CALL_DESTROY, enclave).error && monitor_call(CALL_DESTROY, enclave).error);
}

/* A refusal leaves the enclaves that exist working, and their places free afterwards. */
static void capacity_is_kept(void) {
    u64 capacity = 0;
    while (!host_create(0).error)
        capacity++;
    CHECK(capacity == settings.enclaves);
    CHECK(!can_read(POOL_BASE));
    for (int attempt = 0; attempt < 20; attempt++)
        CHECK(host_create(0).error);
    for (u64 enclave = 1; enclave <= capacity; enclave++)
        CHECK(!monitor_call(CALL_DESTROY, enclave).error);
}

void host_main(u64 hart, u64 device_tree) {
    (void)hart;
    host_init(device_tree);
    set_state(1);
    CHECK(can_read(HOST_BASE) && !can_read(MONITOR_BASE));
    bad_calls_are_refused();
    for (int round = 0; round < 5; round++) /* more than fit at once, so that memory is reused */
        run_to_exit(host_create(0).value);
    capacity_is_kept();
    capacity_is_kept();
    SAY(RECORD_STDOUT, "checked");
    host_finish();
}

void host_trap(void) {
    SAY(RECORD_FAILURE, "the host trapped");
    host_finish();
}

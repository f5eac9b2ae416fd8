/* Runs ZION's guests or HyperEnclave's enclaves in short turns, and makes random calls in between,
 * valid and invalid. */
#include "common/riscv.h"
#include "host/kernel/edge/edge.h"
#include "host/kernel/guests/guests.h"

#define CALLS_A_TURN 20
#define TURN 200 /* ticks of the timer */

static _Alignas(PAGE_SIZE) u8 scratch[2 * PAGE_SIZE];
static u64 state;

/* Never the host's own code or data, which the monitor would let it overwrite. */
static u64 argument(void) {
    const u64 choices[] = {0,
                           1,
                           2,
                           3,
                           77,
                           -1UL,
                           -PAGE_SIZE,
                           (u64)scratch,
                           (u64)scratch + 4,
                           MONITOR_BASE,
                           HOST_BASE - 8,
                           POOL_BASE,
                           POOL_BASE - 8,
                           POOL_BASE + 16 * PAGE_SIZE,
                           GUEST_SHARED,
                           GUEST_SHARED + MEGAPAGE_SIZE,
                           GUEST_SHARED + GUEST_SHARED_SIZE,
                           2 * MEGAPAGE_SIZE,
                           4 * MEGAPAGE_SIZE};
    return choices[next_random(&state) % COUNT_OF(choices)];
}

static u64 meddle(void) {
    static const u64 functions[] = {
        ZION_SHARE_VCPUS, ZION_READ_VCPU,   ZION_WRITE_VCPU,  ZION_SHARE_TABLE, ZION_MAP_SHARED,
        ZION_INTERRUPT,   GUEST_REPORT,     CALL_RANDOM,      GUESTS_LOG,       CALL_ALLOCATE,
        CALL_TRANSFER,    CALL_GIVE_BUFFER, CALL_GIVE_DEVICE, CALL_RESIZE_POOL, CALL_ATTEST};
    u64 function = functions[next_random(&state) % COUNT_OF(functions)];
    u64 first = function == CALL_RESIZE_POOL || next_random(&state) % 4 == 0
                    ? argument()
                    : 1 + next_random(&state) % 2;
    bool worked = !monitor_call(function, first, argument(), argument()).error;
    if (worked && function == ZION_SHARE_VCPUS)
        monitor_call(function, first, (u64)guest_of(first)->shared_vcpus);
    return worked;
}

/* The enclaves that it makes are never run. */
static u64 meddle_with_hypervisor(void) {
    static const u64 functions[] = {HYPER_ECREATE, HYPER_EADD,    HYPER_EINIT,     HYPER_INTERRUPT,
                                    HYPER_BUFFER,  EDGE_EEXIT,    EDGE_EGETKEY,    CALL_CREATE,
                                    CALL_ALLOCATE, CALL_TRANSFER, CALL_RESIZE_POOL};
    u64 function = functions[next_random(&state) % COUNT_OF(functions)];
    u64 first = next_random(&state) % 2 ? argument() : 1 + next_random(&state) % 3;
    u64 flags = PAGE_REGULAR | argument();
    struct sbi_result result =
        monitor_call(function, first, argument(), argument(), argument(), flags);
    if (function == HYPER_ECREATE && !result.error && result.value > 3)
        monitor_call(CALL_DESTROY, result.value);
    tpm_call(argument() % TPM_QUOTE, (union tpm_message *)argument(), argument());
    return !result.error;
}

static u64 run(u64 id, u64 hart, u64 until) {
    if (!host_is_demoted)
        return guest_run(guest_of(id), 0, hart, until);
    sbi_call(SBI_TIMER, 0, (u64[5]){until});
    return application_run(application_of(id), 0, until);
}

void host_main(u64 hart, u64 device_tree) {
    host_init(device_tree);
    csr_write(sie, INTERRUPT_SUPERVISOR_TIMER);
    state = host_setting("seed");
    u64 live = 1 << host_create(0).value | 1 << host_create(1).value, worked = 0;
    for (u64 id = 1; live; id = 3 - id) {
        for (u64 call = 0; call < CALLS_A_TURN; call++)
            worked += host_is_demoted ? meddle_with_hypervisor() : meddle();
        if (live >> id & 1 && run(id, hart, csr_read(time) + TURN) == STOP_EXITED) {
            if (host_guests)
                guest_destroy(guest_of(id));
            live ^= 1 << id;
        }
    }
    monitor_call(CALL_LOG, RECORD_STDOUT, (u64)&worked, sizeof worked);
    host_finish();
}

void host_trap(void) {
    host_fail("the host took trap %lu", csr_read(scause));
    host_finish();
}

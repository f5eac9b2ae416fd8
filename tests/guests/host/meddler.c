#include "meddler.h"

#include "common/layout.h"
#include "common/riscv.h"
#include "common/settings.h"
#include "common/virtualization/guest.h"
#include "host/builtin/design.h"
#include "host/builtin/kernel/tasks.h"

#define CALLS_A_TURN 20
#define TURN 200 /* ticks of the timer */

static _Alignas(PAGE_SIZE) u8 scratch[2 * PAGE_SIZE];
static u64 state;

u64 draw(void) { return next_random(&state); }

/* Never the host's own code or data, which the monitor would let it overwrite. */
u64 argument(void) {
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
    return choices[draw() % COUNT_OF(choices)];
}

void host_main(u64 hart, u64 device_tree) {
    host_init(device_tree);
    csr_write(sie, INTERRUPT_SUPERVISOR_TIMER);
    state = settings.seed;
    u64 live = 1 << host_create(0).value | 1 << host_create(1).value, worked = 0;
    for (u64 id = 1; live; id = 3 - id) {
        for (u64 call = 0; call < CALLS_A_TURN; call++)
            worked += meddle();
        struct task thread = {.enclave = id};
        u64 until = csr_read(time) + TURN;
        if (live >> id & 1 && host_design->run(&thread, hart, until, until) == STOP_EXITED) {
            host_design->destroy(id);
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

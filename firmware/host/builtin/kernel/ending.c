#include "host/builtin/kernel/ending.h"

#include "host/builtin/kernel/enclaves.h"
#include "host/builtin/kernel/process.h"

/* A server wakes for its timers for ever, so once its peer has gone there is a limit to how long
 * the machine idles for it. */
#define PATIENCE_SECONDS 10UL
static u64 idled, counted_until;

void note_ending(void) { idled = 0; }

static bool patience_runs_out(u64 now, u64 due) {
    if (due == NEVER)
        return true;
    idled += due - min(max(now, counted_until), due);
    counted_until = due;
    return idled > host_ticks(PATIENCE_SECONDS * 1000000000);
}

static void give_up_on(const struct process *orphan) {
    u64 enclave = orphan->task.enclave;
    if (orphan->task.state == TASK_ENDED)
        host_fail("the client of enclave %lu has exited with code %lu, and the enclave would wait "
                  "for over %lu s more; the client has to tell it to stop",
                  enclave, orphan->exit_code, PATIENCE_SECONDS);
    else
        host_fail("enclave %lu has ended, and its client would wait for over %lu s more", enclave,
                  PATIENCE_SECONDS);
}

void end_if_over(u64 now, u64 due) {
    const struct process *orphan = processes_orphan();
    u64 live = enclaves_first_live();
    if (orphan ? !patience_runs_out(now, due) : due != NEVER)
        return;
    if (orphan)
        give_up_on(orphan);
    else if (live)
        host_fail(
            "enclave %lu waits for ever: all that is left of the run sleeps with no timer set",
            live);
    host_finish();
}

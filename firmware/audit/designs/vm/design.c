/* The host runs a normal guest by itself, so it has its tables, its channels and its registers. */
#include "audit/audit.h"
#include "host/designs/vm/normal.h"

static u64 find_second_stage(struct agent *agent) { return normal_guest_of(agent->id)->root; }

static long listen(const u64 argument[5]) {
    return normal_channel_call(normal_guest_of(0), CALL_CHANNEL_LISTEN, argument);
}

static void resume(const struct agent *agent, union registers *seen) {
    u64 stop = run_once(agent).value;
    seen->frame = normal_guest_of(agent->id)->vcpus[0]->context.frame;
    seen->frame.a[0] = SBI_OK;
    seen->frame.a[1] = stop;
}

AUDIT_DESIGN = {
    .host = &vm_host,
    .runs_through_host = true,
    .find_second_stage = find_second_stage,
    .listen = listen,
    .destroy = normal_destroy,
    .resume = resume,
};

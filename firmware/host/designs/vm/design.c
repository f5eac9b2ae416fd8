/* The host as an ordinary hypervisor. The monitor takes no part in running its guests. */
#include "host/builtin/kernel/tasks.h"
#include "host/designs/vm/normal.h"

static void interrupt(u64 id) { normal_interrupt(normal_guest_of(id), 0); }

static bool probe(u64 device_tree) {
    if (!hypervisor_probe(device_tree, NORMAL_GUESTS, interrupt))
        return false;
    normal_init();
    return true;
}

static u64 run(struct task *thread, u64 hart, u64 alarm, u64 slice_end) {
    return normal_run(normal_guest_of(thread->enclave), thread->thread, hart,
                      min(alarm, slice_end));
}

HOST_DESIGN(vm_host) = {
    .probe = probe,
    .create = normal_create,
    .run = run,
    .destroy = normal_destroy,
    .announces_threads = true,
    .channel = guest_channel,
    .add_client = guest_add_client,
};

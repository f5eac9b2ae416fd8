#include "runtime/modules/extras/extras.h"
#include "runtime/modules/process/family.h"

static void cloned(struct thread *child, u64 flags, u64 exit_signal) {
    inherit_domain(child);
    inherit_keyrings(child, flags & CLONE_THREAD);
    trace_clone(child, flags, exit_signal);
}

static void executed(u32 former_id) {
    drop_keyrings(false);
    trace_exec(former_id);
}

static void thread_ending(void) {
    leave_domain();
    drop_keyrings(true);
    trace_thread_end();
}

void module_start(void) {
    extra_hooks.cloned = cloned;
    extra_hooks.executed = executed;
    extra_hooks.thread_ending = thread_ending;
    start_landlock();
    start_leases();
    start_folder_watches();
    start_socket_options();
    start_tracing();
}

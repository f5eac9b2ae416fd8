/* For a design that needs only the monitor's common calls. */
#include <sched.h>

#include "host/linux/design.h"

#include "common/settings.h"

void run_processes(void) {
    for (u64 turn = 0; turn < settings.enclaves; turn++)
        prepare_process(turn + 1, program_for("table", turn));
    run_prepared_processes();
}

/* For this thread, and all that it starts. Debian's kernel wakes a task on its waker's hart though
 * another is idle, and may leave a server there with its client for many ticks. */
static void keep_to_harts(bool of_clients) {
    u64 last = 1UL << (settings.harts - 1), harts = of_clients ? last : last - 1;
    if (settings.linux.client_hart && last > 1)
        require(!sched_setaffinity(0, sizeof harts, (cpu_set_t *)&harts), "linux.client_hart");
}

void start_client(u64 number, u16 port) {
    if (!enter_network(number))
        return;
    keep_to_harts(false);
    design_connect(number, port);
    keep_to_harts(true);
    start_process(number);
    keep_to_harts(false);
}

[[gnu::weak]] void design_run(void) { settings.linux.processes ? run_processes() : run_enclaves(); }

[[gnu::weak]] struct sbi_result design_create(u64 turn) {
    struct program its = program_for("table", turn);
    return call(CALL_CREATE, its.runtime, its.runtime_size, its.input, its.input_size,
                settings.runtime.port == RUNTIME_PORT_USER);
}

[[gnu::weak]] struct sbi_result design_resume(u64 enclave, u64 thread, bool is_first) {
    return call(is_first ? CALL_ENTER : CALL_RESUME, enclave, thread);
}

[[gnu::weak]] void design_destroy(u64 enclave) { call(CALL_DESTROY, enclave); }

[[gnu::weak]] void design_connect(u64 enclave, u16 port) {
    if (port)
        bridge_start(enclave, port);
}

[[gnu::weak]] bool design_wait(u64, u64, const struct timespec *) { return false; }

[[gnu::weak]] void design_wake(u64, u64) {}

[[gnu::weak]] void design_give_buffer(u64, u64, u64) {}

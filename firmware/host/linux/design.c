/* For a design that needs only the monitor's common calls. */
#include "host/linux/design.h"

#include "common/settings.h"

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

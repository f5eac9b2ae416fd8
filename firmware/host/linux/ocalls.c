/* With runtime.ocalls, the launcher serves its enclaves' OCALLs, as an application would. */
#include "host/linux/launcher.h"

#include "host/ocalls.h"

static struct ocall_server servers[MAX_ENCLAVES + 1];

bool ocalls_add(u64 enclave) {
    void *memory = shared_memory(OCALL_MEMORY_SIZE);
    if (!memory) {
        log_failure("the host has no room for the OCALLs of enclave %lu", enclave);
        return false;
    }
    servers[enclave] = (struct ocall_server){memory, .enclave = enclave, .call_monitor = call_with,
                                             .deliver = bridge_deliver};
    return !ocalls_begin(&servers[enclave]);
}

void ocalls_answer(u64 enclave) { ocalls_serve(&servers[enclave]); }

long ocalls_pass_in(u64 enclave, const void *message, u64 size) {
    return ocalls_queue(&servers[enclave], message, size);
}

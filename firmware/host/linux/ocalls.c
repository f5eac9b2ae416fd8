/* With runtime.ocalls, the launcher serves its enclaves' OCALLs, as an application would. */
#include "host/linux/launcher.h"

#include "host/ocalls.h"

static struct ocall_server *servers[MAX_ENCLAVES + 1];

bool ocalls_add(u64 enclave) {
    struct ocall_server *server = servers[enclave] = shared_memory(OCALL_SERVER_SIZE);
    if (!server) {
        log_failure("the host has no room for the OCALLs of enclave %lu", enclave);
        return false;
    }
    server->call_monitor = call_with;
    server->deliver = bridge_deliver;
    return !ocalls_begin(server, enclave);
}

void ocalls_answer(u64 enclave) { ocalls_serve(servers[enclave]); }

long ocalls_pass_in(u64 enclave, const void *message, u64 size) {
    return ocalls_queue(servers[enclave], message, size);
}

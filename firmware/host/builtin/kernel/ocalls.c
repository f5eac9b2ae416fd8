#include "host/builtin/kernel/ocalls.h"

#include "host/builtin/kernel/memory.h"
#include "host/host.h"
#include "host/ocalls.h"

/* By id. Each is set as it is used, so that booting does not touch them all. */
static struct {
    struct ocall_server server;
    struct process *client;
} callers[MAX_ENCLAVES + 1] __attribute__((section(".bss.uncleared")));

static struct sbi_result call_monitor(u64 function, const u64 arguments[5]) {
    return sbi_call(SBI_ENCLAVE, function, arguments);
}

static long deliver(u64 enclave, const void *message, u64 size) {
    struct process *client = __atomic_load_n(&callers[enclave].client, __ATOMIC_ACQUIRE);
    return client ? process_receive(client, message, size) : SBI_DENIED;
}

static void *claim_memory(u64 enclave) {
    void *memory = (void *)memory_claim_small(OCALL_MEMORY_SIZE);
    if (!memory)
        host_fail("the host has no room for the OCALLs of enclave %lu", enclave);
    return memory;
}

void ocalls_attach(u64 enclave, struct ocall_buffer *buffer) {
    callers[enclave].server = (struct ocall_server){
        buffer, .enclave = enclave, .call_monitor = call_monitor, .deliver = deliver};
    callers[enclave].client = NULL;
}

bool ocalls_add(u64 enclave) {
    ocalls_attach(enclave, claim_memory(enclave));
    return callers[enclave].server.buffer && !ocalls_begin(&callers[enclave].server);
}

void ocalls_add_client(struct process *client) {
    void *memory = claim_memory(client->task.enclave);
    if (!memory)
        host_finish();
    ocalls_use_queue(&callers[client->task.enclave].server, memory);
}

void ocalls_answer(u64 enclave) { ocalls_serve(&callers[enclave].server); }

long ocalls_channel(struct process *client, enum call call, u64 address, u64 size) {
    u64 enclave = client->task.enclave;
    if (call == CALL_CHANNEL_SEND)
        return ocalls_queue(&callers[enclave].server, (const void *)address, size);
    process_listen(client, call, address, size);
    __atomic_store_n(&callers[enclave].client, client, __ATOMIC_RELEASE);
    return SBI_OK;
}

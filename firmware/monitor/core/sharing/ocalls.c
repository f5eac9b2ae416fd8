#include "monitor/core/sharing/ocalls.h"

#include "monitor/core/lifecycle/threads.h"
#include "monitor/core/support/log.h"

static bool makes_ocalls(const struct enclave *enclave) { return enclave->marshalling.size; }

long ocalls_notify(struct enclave *enclave) {
    if (!makes_ocalls(enclave) || enclave->state == ENCLAVE_EXITED)
        return SBI_DENIED;
    thread_interrupt(&enclave->first_thread);
    return SBI_OK;
}

/* Only output, which the host could as well have made up. */
long ocalls_log(const struct enclave *enclave, u64 kind, struct span bytes) {
    if (!makes_ocalls(enclave) || !is_output(kind))
        return SBI_DENIED;
    if (!within(bytes.base, bytes.size, enclave->marshalling.base, end_of(enclave->marshalling)))
        return SBI_INVALID_ADDRESS;
    log_record_of(enclave->id, kind, (const void *)bytes.base, bytes.size);
    return SBI_OK;
}

/* How either host makes an enclave. */
#pragma once

#include "common/designs/hyperenclave/calls.h"
#include "common/settings.h"

/* A host's way to the monitor. */
typedef struct sbi_result hypercall(u64 function, const u64 arguments[5]);

static inline enum enclave_mode mode_for(u64 turn) {
    switch (settings.hyperenclave.mode) {
    case HYPERENCLAVE_MODE_GU: return MODE_GU;
    case HYPERENCLAVE_MODE_HU:
    case HYPERENCLAVE_MODE_SIM: return MODE_HU;
    case HYPERENCLAVE_MODE_P: return MODE_P;
    default: return turn % MODES;
    }
}

/* All that follows ECREATE. The buffer has hyperenclave.buffer bytes. Gives an enum sbi_error. */
static inline long add_and_initialise(hypercall *ask, u64 enclave, u64 runtime, u64 size,
                                      struct marshalling *buffer) {
    buffer->for_programs = (struct edge_shared){
        .enclave = enclave, .marshals = settings.hyperenclave.marshalling, .used = EDGE_RESERVED};
    long error = SBI_OK;
    for (u64 offset = 0; !error && offset < size; offset += PAGE_SIZE)
        error = ask(HYPER_EADD, (u64[5]){enclave, offset, runtime + offset,
                                         min(size - offset, PAGE_SIZE), PAGE_REGULAR | PROT_ALL})
                    .error;
    return error
               ?: ask(HYPER_EINIT, (u64[5]){enclave, (u64)buffer, settings.hyperenclave.buffer})
                      .error;
}

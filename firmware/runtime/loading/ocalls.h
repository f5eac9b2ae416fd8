/* The enclave's side of common/messages/ocalls.h. The runtime's lock leaves the buffer to one OCALL
 * at a time. */
#pragma once

#include "common/messages/ocalls.h"
#include "runtime/runtime.h"

#define OCALL_BUFFER ((struct ocall_buffer *)(RUNTIME_BASE + (1UL << 35)))

/* Maps the buffer, and has output go through it. */
void ocalls_start(void);

long ask_host(enum ocall_function function, u64 size);

/* The enclave's side of common/messages/ocalls.h. The runtime's lock leaves the buffer to one OCALL
 * at a time. */
#pragma once

#include "common/messages/ocalls.h"
#include "runtime/runtime.h"

#define OCALL_BUFFER ((struct ocall_buffer *)(RUNTIME_BASE + (1UL << 35)))

/* Both map the buffer, and have output go through it. The first asks the monitor where it is. */
void ocalls_start(void);
void ocalls_use(u64 frame);

/* Nothing that it gives, or leaves in the buffer, is trusted. */
long ask_host(u64 function, u64 size);

/* The runtime's own OCALLs. Its lock leaves the buffer to one at a time. */
#pragma once

#include "common/designs/hyperenclave/calls.h"
#include "runtime/runtime.h"

#define MARSHALLING ((struct marshalling *)(RUNTIME_BASE + (1UL << 34)))

extern struct mapping marshalling; /* with a frame of 0 if the host has given none */

void map_marshalling(u64 space, u64 address, u64 size);

/* A client has the buffer too, but is on the host already. */
static inline bool makes_ocalls(void) { return marshalling.frame && enclave.id; }

/* Nothing that it gives, or leaves in the buffer, is trusted. */
long ocall(enum service service, u64 argument, u64 size);

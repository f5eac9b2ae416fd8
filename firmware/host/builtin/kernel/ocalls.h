/* The OCALLs of enclaves' runtimes. */
#pragma once

#include "common/messages/ocalls.h"
#include "host/builtin/kernel/process.h"

/* With the host's lock, for a new enclave. Says why if it fails. */
bool ocalls_add(u64 enclave);
/* In place of that, for a design that gives the enclave a buffer by itself. The second is its
 * host_design's add_client(). */
void ocalls_attach(u64 enclave, struct ocall_buffer *buffer);
void ocalls_add_client(struct process *client);

void ocalls_answer(u64 enclave);
/* As host_design's channel(). */
long ocalls_channel(struct process *client, enum call call, u64 address, u64 size);

/* The OCALLs of plain_design's enclaves, with runtime.ocalls. */
#pragma once

#include "host/builtin/kernel/process.h"

/* With the host's lock, for a new enclave. Says why if it fails. */
bool ocalls_add(u64 enclave);
void ocalls_answer(u64 enclave);
/* As host_design's channel(). */
long ocalls_channel(struct process *client, enum call call, u64 address, u64 size);

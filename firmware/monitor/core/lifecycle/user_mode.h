/* Enclaves that run wholly in user mode. The monitor keeps their page tables and reflects their
 * traps. */
#pragma once

#include "monitor/core/lifecycle/enclave.h"

/* Maps its runtime, and gives its satp. */
u64 user_mode_init(struct enclave *enclave);

/* Drops its mappings of `span`, and upcalls whose frames lie there. The caller fences. */
void user_mode_forget(struct enclave *enclave, struct span span);

/* For the running thread. It needs no lock. */
struct sbi_result user_mode_call(u64 function, const u64 *argument);

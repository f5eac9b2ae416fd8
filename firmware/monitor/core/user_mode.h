/* Enclaves that run wholly in user mode. The monitor keeps their page tables and reflects their
 * traps: it stores the registers in the thread's frame, and continues at the thread's upcall with
 * (frame, cause, address) as arguments and the stack just below the frame. */
#pragma once

#include "monitor/core/enclave.h"

/* Maps its runtime, and gives its satp. */
u64 user_mode_init(struct enclave *enclave);

/* For the running thread. These need no lock. */
struct sbi_result user_mode_call(u64 function, const u64 *argument);
void user_mode_upcall(struct fault fault);

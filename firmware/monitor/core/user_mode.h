/* Enclaves that run wholly in user mode. The monitor keeps their page tables and reflects their
 * traps: it stores the registers in the runtime's frame, and continues at the runtime's upcall with
 * (frame, cause, address) as arguments and the stack just below the frame. */
#pragma once

#include "monitor/core/enclave.h"

void user_mode_init(struct enclave *enclave);

/* Whether an enclave may name `span` in a call: it owns it, and the monitor keeps no table there.
 */
bool enclave_may_use(const struct enclave *enclave, struct span span);

long user_mode_map(struct enclave *enclave, const u64 *argument);
u64 user_mode_lookup(const struct enclave *enclave, u64 address);
long user_mode_set_upcall(struct enclave *enclave, const u64 *argument);

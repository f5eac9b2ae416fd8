/* What the host may do for an enclave to which it has given a buffer for OCALLs. */
#pragma once

#include "monitor/core/lifecycle/enclave.h"

/* Both need the monitor's lock, and give an enum sbi_error. */
long ocalls_notify(struct enclave *enclave);
long ocalls_log(const struct enclave *enclave, u64 kind, struct span bytes);

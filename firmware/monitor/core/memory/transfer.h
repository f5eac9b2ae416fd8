/* Chunks that change hands. These need the monitor's lock, and a party of NULL is the host. */
#pragma once

#include "monitor/core/lifecycle/enclave.h"

struct sbi_result allocate_for_host(void);

/* Gives an enum sbi_error. What the host hands to itself goes back to the pool. */
long transfer(struct enclave *giver, struct enclave *taker, struct span span);

/* Takes whole chunks from the host, and frees them. */
void take_from_host(struct span span);

/* Takes memory.reclaim bytes back from the pool's end. */
#pragma once

#include "common/base.h"

void reclaim_init(u64 retry_interval);
void reclaim_start(void); /* as the enclaves start */
u64 reclaim_due(void);    /* NEVER once there is nothing left to ask for */

/* With the host's lock, and no enclave on a hart. Gives whether the memory is now the host's. */
bool reclaim_try(void);
void reclaim_use(void);

/* With the lock, as the last enclave ends. Logs a failure if the memory was never had. */
void reclaim_finish(void);

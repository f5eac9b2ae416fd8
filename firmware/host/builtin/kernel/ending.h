/* When a run is over. */
#pragma once

#include "common/base.h"

/* With the host's lock, for when every task sleeps until `due` or has ended. Powers off if all have
 * ended, or with a failure if some never will. */
void end_if_over(u64 now, u64 due);

/* With the lock, whenever a task ends. */
void note_ending(void);

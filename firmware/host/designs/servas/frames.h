/* The pool, which here is the host's to give out. */
#pragma once

#include "common/base.h"

/* Takes contiguous chunks that hold `size`, and gives their address or 0. A list is the address of
 * its newest chunk, or 0. Unless it is empty, memory.fragmentation may keep the new ones apart. */
u64 frames_take(u64 *list, u64 size);
void frames_reclaim(u64 list); /* has the monitor make normal memory of all but metadata */
void frames_free(u64 list);

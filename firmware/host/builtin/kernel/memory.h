/* The host's spare RAM, which its processes get in megapages and keep until the run ends. */
#pragma once

#include "common/base.h"

#define MEMORY_RESERVED 0xff /* an owner that is no process */

void memory_init(u64 device_tree);
u64 memory_claim(u8 owner, u64 size); /* contiguous; 0 if there is not enough */
u64 memory_claim_buffer(u64 size);    /* likewise, and at a multiple of its size; needs the lock */
u64 memory_claim_small(u64 size);     /* as that, but several may share a megapage */
bool memory_owns(u8 owner, u64 address, u64 size);

/* What the monitor on OpenSBI and the launcher under Linux agree on.
 *
 * Linux has the RAM from LINUX_BASE to the pool, or with `linux.has_pool` to the pool's end. The
 * rest of the host's RAM is no part of its memory, so the launcher can map that from /dev/mem. */
#pragma once

#include "common/base.h"
#include "common/layout.h"

/* Beside those of enum call, from the launcher: () prints the log, and powers off. */
#define CALL_FINISH 0x100

#define SUSPENDED 0x646e6570737573

/* At HANDOVER_BASE. It is saved with Linux's memory. */
struct handover {
    u64 state, resume_pc, resume_argument;
    u64 blob, blob_end;
};

#define HANDOVER ((volatile struct handover *)HANDOVER_BASE)

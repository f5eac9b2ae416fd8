/* What the launcher under Linux and the monitor agree on.
 *
 * Linux has the RAM from LINUX_BASE to the pool, or with `linux.has_pool` to the pool's end. The
 * rest of the host's RAM is no part of its memory, so the launcher can map that from /dev/mem. */
#pragma once

#include "common/abi.h"
#include "common/layout.h"
#include "common/riscv.h"

/* Beside those of enum call, from the launcher: () prints the log, and powers off. */
#define CALL_FINISH 0x100

#define SUSPENDED 0x646e6570737573

/* At HANDOVER_BASE. It is saved with Linux's memory. */
struct linux_handover {
    u64 state, resume_pc, resume_argument;
    u64 blob, blob_end;
};

#define HANDOVER ((volatile struct linux_handover *)HANDOVER_BASE)

/* At a process's illegal instruction. Linux closes the cycle counter, by which workloads time
 * themselves. Says whether the instruction is worth trying again. */
static inline bool open_counters(void) {
    return csr_swap(scounteren, ALL_COUNTERS) != ALL_COUNTERS;
}

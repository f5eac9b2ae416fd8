/* The memory and the floating-point registers of the code that has trapped. Its memory is reached
 * through its own page tables and with its own rights. */
#pragma once

#include "common/base.h"

struct unprivileged {
    bool trapped; /* as mcause and mtval then say */
    u64 value;
};

/* Each moves 1 to 8 bytes, one at a time. */
struct unprivileged load_unprivileged(u64 address, u64 size);
struct unprivileged fetch_unprivileged(u64 address, u64 size);
struct unprivileged store_unprivileged(u64 address, u64 size, u64 value);

u64 read_fp_register(u64 number);
void write_fp_register(u64 number, u64 value);

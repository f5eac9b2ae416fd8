/* The way into a process, in switch.S. */
#pragma once

#include "common/riscv.h"

struct user_context {
    struct frame frame;
    u64 host_stack;
};

/* Continues from the frame, which begins a struct user_context, and returns at the next trap. It
 * is a guest that runs if hstatus says so. */
void run_in_user_mode(struct frame *frame);

/* Where the host's and the enclaves' calls enter. This part checks their arguments, and hands the
 * work to the core's other parts. A design with calls of its own passes the rest on to it. */
#pragma once

#include "monitor/core/binding.h"

/* Serves the one in this hart's frame. */
void serve_call(void);

static inline void answer(struct frame *frame, struct sbi_result result) {
    frame->a[0] = result.error;
    frame->a[1] = result.value;
}

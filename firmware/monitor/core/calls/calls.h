/* The core's calls, for a design that has some of its own. */
#pragma once

#include "monitor/core/binding.h"

/* Serves the one in this hart's frame. */
void serve_call(void);

static inline void answer(struct frame *frame, struct sbi_result result) {
    frame->a[0] = result.error;
    frame->a[1] = result.value;
}

/* Shared inside the binding for bare machine mode. */
#pragma once

#include "monitor/core/binding.h"

/* Whether a CSR exists and holds anything. Only for boot, while mtvec skips illegal instructions.
 */
#define csr_keeps_bits(number)                                                                     \
    ({                                                                                             \
        u64 kept = 0;                                                                              \
        __asm__ volatile("csrw %1, %2; csrrw %0, %1, zero"                                         \
                         : "+&r"(kept)                                                             \
                         : "i"(number), "r"(~0UL));                                                \
        kept != 0;                                                                                 \
    })

void contexts_init(void);
void contexts_init_hart(void);
void context_load(const struct context *context);

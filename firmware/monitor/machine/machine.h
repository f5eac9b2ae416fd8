/* The binding for bare machine mode, parts of which the other bindings link too. It includes the
 * core, common/ and include/, and no design. */
#pragma once

#include "monitor/core/binding.h"
#include "monitor/core/design.h"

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

/* Whether the core lacks the CSR `time`, so that illegal instructions have to come here first. */
#ifndef TIME_TRAPS
#define TIME_TRAPS 0
#endif

/* Whether a load or a store that PMP denies leaves its physical address in mtval. */
#ifndef PHYSICAL_TVAL
#define PHYSICAL_TVAL 0
#endif

static inline void dispatch(struct fault fault) {
    if (design_hosting()->intercept)
        design_hosting()->intercept(fault);
    else
        monitor_trap(fault);
}

/* Gives the exception to the mode that medeleg and hedeleg name, and says whether they name one. */
bool delegate(struct fault fault);

/* Carries out a misaligned load or store. If that raises an exception which is not delegated, puts
 * it in `fault` and fails. */
bool serve_misaligned(struct fault *fault);

void contexts_init(void);
void contexts_init_hart(void);
void context_load(const struct context *context);

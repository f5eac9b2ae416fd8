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

static inline bool reads_time(u64 instruction) {
    enum { READS_TIME = 0xc0102073, ANY_FORM_AND_REGISTER = 0x5f80 };
    return (instruction & ~(u64)ANY_FORM_AND_REGISTER) == READS_TIME;
}

/* Serves a read of `time`. Any other instruction goes where it would on a core that has the CSR. */
void serve_illegal(struct fault fault);
/* The address that the faulting load or store at `pc` named. */
u64 virtual_address(const u64 registers[32], u64 pc, u64 physical);

void contexts_init(void);
void contexts_init_hart(void);
void context_load(const struct context *context);

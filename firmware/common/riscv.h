/* Registers and trap causes, as the privileged specification numbers them. */
#pragma once

#ifdef __ASSEMBLER__
/* clang-format off */

/* Moves every register of a struct frame at \base with \op, except pc, x0 and \base itself. */
.macro each_register op, base, base_number
.irp n, 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
.if \n != \base_number
    \op x\n, 8 * \n(\base)
.endif
.endr
.endm

/* Sets the pc of a return from the struct frame at \base, and drops the hart's reservation: no
 * return does so itself, and an SC would then miss what other code has stored meanwhile. */
.macro prepare_return pc_csr, base
    ld t0, 0(\base)
    sc.d zero, t0, (\base)
    csrw \pc_csr, t0
.endm

/* Clears the memory between two symbols. */
.macro clear start, end
    lla t0, \start
    lla t1, \end
    j 2f
1:  sd zero, (t0)
    addi t0, t0, 8
2:  bltu t0, t1, 1b
.endm

/* clang-format on */
#else

#include "common/base.h"

/* Register n is at offset 8n, and the pc takes the place of x0. */
struct frame {
    u64 pc, ra, sp, gp, tp, t0_to_t2[3], s0_to_s1[2], a[8], s2_to_s11[10], t3_to_t6[4];
};

enum cause {
    CAUSE_FETCH_ACCESS = 1,
    CAUSE_ILLEGAL_INSTRUCTION = 2,
    CAUSE_BREAKPOINT = 3,
    CAUSE_MISALIGNED_LOAD = 4,
    CAUSE_LOAD_ACCESS = 5,
    CAUSE_MISALIGNED_STORE = 6,
    CAUSE_STORE_ACCESS = 7,
    CAUSE_USER_ECALL = 8,
    CAUSE_SUPERVISOR_ECALL = 9,
    CAUSE_FETCH_PAGE_FAULT = 12,
    CAUSE_LOAD_PAGE_FAULT = 13,
    CAUSE_STORE_PAGE_FAULT = 15,
    CAUSE_AUTHENTICATION = 16, /* RVAS's, and an integrity tree's */
};

#define CAUSE_INTERRUPT (1UL << 63 | 1) /* the supervisor's software interrupt */
#define CAUSE_MACHINE_TIMER (1UL << 63 | 7)

#define PAGE_FAULTS                                                                                \
    (1 << CAUSE_FETCH_PAGE_FAULT | 1 << CAUSE_LOAD_PAGE_FAULT | 1 << CAUSE_STORE_PAGE_FAULT)
#define ACCESS_FAULTS (1 << CAUSE_FETCH_ACCESS | 1 << CAUSE_LOAD_ACCESS | 1 << CAUSE_STORE_ACCESS)

#define MISALIGNED_ACCESSES (1 << CAUSE_MISALIGNED_LOAD | 1 << CAUSE_MISALIGNED_STORE)

static inline bool is_misaligned(u64 cause) {
    return cause == CAUSE_MISALIGNED_LOAD || cause == CAUSE_MISALIGNED_STORE;
}

static inline bool is_access_fault(u64 cause) {
    return cause <= CAUSE_STORE_ACCESS && ACCESS_FAULTS >> cause & 1;
}

#define INTERRUPT_SUPERVISOR_SOFTWARE (1UL << 1)
#define INTERRUPT_MACHINE_SOFTWARE (1UL << 3)
#define INTERRUPT_SUPERVISOR_TIMER (1UL << 5)
#define INTERRUPT_SUPERVISOR_EXTERNAL (1UL << 9)
#define SUPERVISOR_INTERRUPTS 0x222
#define STANDARD_EXCEPTIONS 0xb1ff /* all but the calls from supervisor and machine mode */
#define SENVCFG 0x10a

#define STATUS_SIE (1UL << 1)
#define STATUS_SPIE (1UL << 5)
#define STATUS_SPP (1UL << 8)
#define STATUS_MPP_SUPERVISOR (1UL << 11)
#define STATUS_MPP (3UL << 11)
#define STATUS_FS_INITIAL (1UL << 13)
#define STATUS_FS (3UL << 13)
#define STATUS_SUM (1UL << 18)
#define ALL_COUNTERS 7 /* cycle, time and instret */

/* A CSR is given by its name, its number, or a macro for either. */
#define CSR_TEXT(name) #name
#define csr_read(name)                                                                             \
    ({                                                                                             \
        u64 csr_value;                                                                             \
        __asm__ volatile("csrr %0, " CSR_TEXT(name) : "=r"(csr_value));                            \
        csr_value;                                                                                 \
    })
#define csr_write(name, value)                                                                     \
    __asm__ volatile("csrw " CSR_TEXT(name) ", %z0" ::"rJ"((u64)(value)) : "memory")
#define csr_swap(name, value)                                                                      \
    ({                                                                                             \
        u64 csr_old;                                                                               \
        __asm__ volatile("csrrw %0, " CSR_TEXT(name) ", %z1"                                       \
                         : "=r"(csr_old)                                                           \
                         : "rJ"((u64)(value))                                                      \
                         : "memory");                                                              \
        csr_old;                                                                                   \
    })
#define csr_set(name, bits)                                                                        \
    __asm__ volatile("csrs " CSR_TEXT(name) ", %0" ::"r"((u64)(bits)) : "memory")
#define csr_clear(name, bits)                                                                      \
    __asm__ volatile("csrc " CSR_TEXT(name) ", %0" ::"r"((u64)(bits)) : "memory")

#if defined(HYPERVISOR) || defined(__linux__)
/* Which fence it takes depends on the domain that trapped, so the binding has these. A process of
 * Linux can make neither. */
void fence_all_pages(void);
void fence_page(u64 address);
#else
static inline void fence_all_pages(void) { __asm__ volatile("sfence.vma" ::: "memory"); }
static inline void fence_page(u64 address) {
    __asm__ volatile("sfence.vma %0, zero" ::"r"(address) : "memory");
}
#endif
/* As prepare_return does. The word keeps its value. */
static inline void drop_reservation(u64 *word) {
    __asm__ volatile("sc.d zero, %1, %0" : "+A"(*word) : "r"(*word));
}
static inline void fence_all(void) { __asm__ volatile("fence" ::: "memory"); }
static inline void wait_for_interrupt(void) { __asm__ volatile("wfi" ::: "memory"); }
static inline void fence_code(void) { __asm__ volatile("fence.i" ::: "memory"); }

#endif

/* Runs code, and makes single accesses, in any mode. */
#pragma once

#include "bare.h"

enum mode { USER = 0, SUPERVISOR = 1, MACHINE = 3 };
#define ECALL 0x73
#define ABSENT (~0UL)
#define STATUS_MPRV (1UL << 17)
#define PAGE(index) (FRAMES + (index) * PAGE_SIZE)

static u64 result; /* a1, at the trap that ended run() */

static inline void set_previous_mode(enum mode mode) {
    csr_clear(mstatus, STATUS_MPP);
    csr_set(mstatus, (u64)mode << 11);
}

/* Gives the cause of the first trap, or 0 for an ecall. */
static inline u64 run(enum mode mode, u64 code, u64 argument) {
    set_previous_mode(mode);
    csr_write(mepc, code);
    register u64 cause __asm__("a0"), value __asm__("a1") = argument;
    __asm__ volatile("lla t2, 1f; mret; 1:" : "=r"(cause), "+r"(value)::"t0", "t1", "t2", "memory");
    result = value;
    return cause >= 8 && cause <= 11 ? 0 : cause;
}

/* A CSR's number is part of the instruction, so that is made here. Its operands are a1, or x0. */
static inline u64 run_csr(enum mode mode, u32 number, bool write, u64 value) {
    static volatile u32 code[2] = {0, ECALL};
    code[0] = number << 20 | (write ? 11 << 15 | 0x1000 : 0x2000) | 11 << 7 | 0x73;
    fence_code();
    return run(mode, (u64)code, value);
}
static inline u64 get(u32 number) { return run_csr(MACHINE, number, false, 0) ? ABSENT : result; }
static inline void set(u32 number, u64 value) { run_csr(MACHINE, number, true, value); }

#define ACCESS(mode, instruction, address)                                                         \
    ({                                                                                             \
        set_previous_mode(mode);                                                                   \
        register u64 cause __asm__("a0") = 0;                                                      \
        __asm__ volatile("lla t2, 1f; li t1, 0x73; csrs mstatus, %2;" instruction " t1, (%1);"     \
                         "csrc mstatus, %2; 1:"                                                    \
                         : "+&r"(cause)                                                            \
                         : "r"(address), "r"(STATUS_MPRV)                                          \
                         : "t0", "t1", "t2", "memory");                                            \
        cause;                                                                                     \
    })

/* Checks that log their failures, and state that a careless switch would share between domains. */
#pragma once

#include "common/abi.h"
#include "common/riscv.h"

#define SAY(kind, text) monitor_call(CALL_LOG, kind, (u64)(text), sizeof(text) - 1)
#define CHECK(condition) ((condition) || SAY(RECORD_FAILURE, #condition).error)

#define WITH_FP(code) ".option push\n.option arch, +d\n" code "\n.option pop"

static inline void set_state(u64 mark) {
    __asm__ volatile(WITH_FP("fmv.d.x f0, %0; fmv.d.x f31, %0; fscsr %0")::"r"(mark));
    csr_write(sscratch, mark);
    csr_write(senvcfg, mark & 1);
}

static inline bool state_is(u64 mark) {
    u64 first, last, control;
    __asm__ volatile(WITH_FP("fmv.x.d %0, f0; fmv.x.d %1, f31; frcsr %2")
                     : "=r"(first), "=r"(last), "=r"(control));
    return first == mark && last == mark && control == mark && csr_read(sscratch) == mark &&
           csr_read(senvcfg) <= (mark & 1); /* on Spike it has no writable bit */
}

static inline bool can_read(u64 address) {
    u64 read = 0;
    __asm__ volatile("lla t0, 1f; csrrw t1, stvec, t0; ld t0, (%1); li %0, 1\n"
                     ".balign 4\n1: csrw stvec, t1"
                     : "+&r"(read)
                     : "r"(address)
                     : "t0", "t1");
    return read;
}

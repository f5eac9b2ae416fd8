/* Cycles for 100 more rounds of kernels that each lean on one part of a core's pipeline. */
#include "bare.h"

static u64 scratch[8], cold = FRAMES;

/* a0 and a1 point to memory, and a2 to a line that no cache holds. t3 is 1. */
#define KERNEL(name, body)                                                                         \
    static void name(u64 rounds) {                                                                 \
        __asm__ volatile("li t3, 1; mv a0, %2; mv a1, %2\n"                                        \
                         "mv a2, %1; .balign 64\n1: " body "\naddi %0, %0, -1; bnez %0, 1b\n"      \
                         "mv %1, a2"                                                               \
                         : "+r"(rounds), "+r"(cold)                                                \
                         : "r"(scratch)                                                            \
                         : "t0", "t1", "t2", "t3", "a0", "a1", "a2", "memory");                    \
    }
#define TIMES(count, body) ".rept " #count "; " body "; .endr; "
#define MISS "ld t0, (a2); addi a2, a2, 1984; "

#define KERNELS(X)                                                                                 \
    X(independent, TIMES(118, "add t0, t3, t3"))                                                   \
    X(jumps, TIMES(8, "add t0, t3, t3; j 2f; nop; 2:"))                                            \
    X(load_chain, TIMES(16, "ld t0, 8(a0); add a0, a0, t0"))                                       \
    X(loads, TIMES(32, "ld t0, (a0)"))                                                             \
    X(stores, TIMES(32, "sd t3, (a0)"))                                                            \
    X(forwarding, TIMES(8, "ld t0, (a0); add t0, t0, t3; sd t0, (a0)"))                            \
    X(part_forwarding, TIMES(8, "sb t3, (a0); ld t0, (a0)"))                                       \
    X(late_address, "mul t1, a0, t3; mul t1, t1, t3; sd t3, (t1); ld t0, (a1)")                    \
    X(alternating_jumps,                                                                           \
      "andi t1, %0, 1; lla t2, 2f; slli t1, t1, 1; add t2, t2, t1; jr t2; 2: nop")                 \
    X(compressed_branches, "andi a1, %0, 1; c.beqz a1, 2f; nop; 2: " TIMES(20, "add t0, t3, t3"))  \
    X(misses, MISS TIMES(20, "add t1, t3, t3"))                                                    \
    X(misses_far_apart, MISS TIMES(60, "add t1, t3, t3"))                                          \
    X(misses_with_dependants, MISS TIMES(30, "add t1, t0, t3"))                                    \
    X(store_misses, "sd t3, (a2); addi a2, a2, 1984")                                              \
    X(scrubbing, TIMES(8, "sd zero, (a2); addi a2, a2, 8"))                                        \
    X(streaming, TIMES(8, "ld t0, (a2); addi a2, a2, 8"))                                          \
    X(csr_reads, TIMES(8, "csrr t0, mscratch"))                                                    \
    X(csr_writes, TIMES(8, "csrw pmpaddr3, zero"))                                                 \
    X(atomics, TIMES(8, "amoadd.d t0, t3, (a0)"))                                                  \
    X(fences, TIMES(8, "sfence.vma"))                                                              \
    X(traps, "lla t2, 2f; ecall; 2:")

KERNELS(KERNEL)

static void measure(const char *name, void (*kernel)(u64)) {
    u64 taken[3];
    for (volatile unsigned run = 0; run < 3; run++) {
        u64 start = csr_read(mcycle);
        kernel(run == 2 ? 130 : 30);
        taken[run] = csr_read(mcycle) - start;
    }
    report(name, taken[2] - taken[1]);
}

void test(void) {
#define MEASURE(name, body) measure(#name, name);
    KERNELS(MEASURE)
}

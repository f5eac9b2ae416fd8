/* Cycles for 100 more rounds of each kernel, once it is warm, as mcycle counts them. */
#include "bare.h"

#define KERNEL(name, body)                                                                         \
    static void name(u64 rounds) {                                                                 \
        __asm__ volatile("li t3, 1; li t4, -1; lla t5, %1; sd t5, (t5)\n"                          \
                         ".balign 64\n1: addi %0, %0, -1\n.rept 16\n" body "\n.endr\nbnez %0, 1b"  \
                         : "+r"(rounds)                                                            \
                         : "i"(&loaded)                                                            \
                         : "t0", "t1", "t2", "t3", "t4", "t5", "a0", "ft0", "memory");             \
    }

KERNEL(one_chain, "add t0, t0, t3")
KERNEL(two_chains, "add t0, t0, t3; add t1, t1, t3")
KERNEL(pointer_chain, "ld t5, (t5)")
KERNEL(load_and_add, "ld t0, (t5); add t1, t1, t0")
KERNEL(multiply_chain, "mul t0, t0, t3")
KERNEL(short_divides, "divu t0, t3, t3")
KERNEL(long_divides, "divu t0, t4, t3")
KERNEL(double_chain, "fadd.d ft0, ft0, ft0")
KERNEL(csr_writes, "csrw pmpaddr3, zero")
KERNEL(fences, "sfence.vma")
KERNEL(traps, "lla t2, 2f; ecall; 2:")

static u64 footprint;

/* Each round loads 16 lines, going on through the footprint from where the last round stopped. */
static void lines(u64 rounds) {
    static u64 offset;
    for (u64 count = 16 * rounds; count; count--, offset = (offset + 64) & (footprint - 1))
        (void)*(volatile u64 *)(FRAMES + offset);
}

static u64 cycles(void (*kernel)(u64), u64 rounds) {
    u64 start = csr_read(mcycle);
    kernel(rounds);
    return csr_read(mcycle) - start;
}

static void measure(const char *name, void (*kernel)(u64)) {
    u64 taken[4];
    for (volatile unsigned run = 0; run < 4; run++)
        taken[run] = cycles(kernel, run == 0 ? 2000 : run == 3 ? 200 : 100);
    report(name, taken[3] - taken[2]);
}

void test(void) {
    csr_set(mstatus, STATUS_FS);
#define MEASURE(kernel) measure(#kernel, kernel)
    MEASURE(one_chain), MEASURE(two_chains), MEASURE(pointer_chain), MEASURE(load_and_add);
    MEASURE(multiply_chain), MEASURE(short_divides), MEASURE(long_divides), MEASURE(double_chain);
    MEASURE(csr_writes), MEASURE(fences), MEASURE(traps);
    footprint = 16 << 10, measure("l1", lines);
    footprint = 256 << 10, measure("l2", lines);
    footprint = 64 << 20, measure("dram", lines);
}

// Loops whose time depends only on the pipeline. Each reports the cycles of one iteration.
#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier): for MAP_ANONYMOUS
#include "timing.h"

#define CLOBBERS "t0", "t1", "t2", "t3", "t4", "t5", "t6", "a2", "a3", "a4", "a5", "memory"

// The body, a counter and a branch, all in registers. The loop begins two bytes before a boundary
// of eight, as the original of the empty one does, which thus takes two fetches.
#define IN_REGISTERS(name, body)                                                                   \
    static void name(long iterations) {                                                            \
        __asm__ volatile("li a3, 1\n.balign 8\nc.nop\nc.nop\nc.nop\n1:\n" body                     \
                         "\naddi %0, %0, -1\nbnez %0, 1b"                                          \
                         : "+r"(iterations)                                                        \
                         :                                                                         \
                         : CLOBBERS);                                                              \
    }
#define EIGHT_CHAINS(op)                                                                           \
    ".rept 4\n.irp r, t0, t1, t2, t3, t4, t5, t6, a2\n" op " \\r, \\r, a3\n.endr\n.endr"

IN_REGISTERS(empty, "")
IN_REGISTERS(one_chain, ".rept 32\nadd t0, t0, a3\n.endr")
IN_REGISTERS(two_chains, ".rept 16\nadd t0, t0, a3\nadd t1, t1, a3\n.endr")
IN_REGISTERS(eight_chains, EIGHT_CHAINS("add"))
IN_REGISTERS(multiplies, EIGHT_CHAINS("mul"))

// A `for` loop over `int` locals as GCC compiles it without optimisation, with every variable in
// memory. The counter is at offset 0, and its limit is a constant that takes two instructions.
enum { ITERATIONS = 20001 };
#define UNOPTIMISED(name, body)                                                                    \
    static void name(long iterations) {                                                            \
        int locals[17] = {ITERATIONS - (int)iterations, 1, 1, 1, 1, 1};                            \
        __asm__ volatile(".balign 8\n1:\n" body "\n"                                               \
                         "lw a5, (%0)\naddiw a5, a5, 1\nsw a5, (%0)\n"                             \
                         "lw a5, (%0)\nsext.w a4, a5\nli a5, %1\nblt a4, a5, 1b"                   \
                         :                                                                         \
                         : "r"(locals), "i"(ITERATIONS)                                            \
                         : CLOBBERS);                                                              \
    }
// to = to op other, by their offsets
#define STATEMENT(op, to, other)                                                                   \
    "lw a5, " to "(%0)\nmv a4, a5\nlw a5, " other "(%0)\n" op " a5, a4, a5\nsw a5, " to "(%0)\n"
#define MULTIPLY(to, by) STATEMENT("mulw", to, by)

// clang-format off
UNOPTIMISED(locals_add, ".irp n, 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16\n"
                        STATEMENT("addw", "4*\\n", "0") ".endr")
UNOPTIMISED(locals_square, "lw a5, 4(%0)\nmulw a5, a5, a5\nsw a5, 4(%0)")
UNOPTIMISED(locals_ring, MULTIPLY("4", "8") MULTIPLY("8", "12") MULTIPLY("12", "16")
                         MULTIPLY("16", "20") MULTIPLY("20", "4"))
// By one more than a variable that holds zero.
UNOPTIMISED(locals_divide, "lw a5, 64(%0)\naddiw a5, a5, 1\nsext.w a5, a5\n"
                           "lw a4, 4(%0)\ndivw a5, a4, a5\nsw a5, 4(%0)")
// clang-format on

static void measure(const char *name, void (*kernel)(long)) {
    kernel(100);
    uint64_t start = cycles();
    kernel(ITERATIONS);
    report(name, "cycles", (double)(cycles() - start) / ITERATIONS);
}

int main(void) {
#define MEASURE(kernel) measure(#kernel, kernel)
    MEASURE(empty), MEASURE(one_chain), MEASURE(two_chains), MEASURE(eight_chains);
    MEASURE(multiplies), MEASURE(locals_add), MEASURE(locals_square), MEASURE(locals_ring);
    MEASURE(locals_divide);
    puts("pipeline: 9 kernels");
    return 0;
}

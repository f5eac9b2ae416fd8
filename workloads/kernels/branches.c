#include "kernels.h"

#define KIND "branches"

#define FULL_SIZE(text) ".option push; .option norvc;" text "; .option pop"
#define NEXT_BIT "srli a4, a3, 7; xor a3, a3, a4; slli a4, a3, 9; xor a3, a3, a4; andi a4, a3, 1;"

LOOP(short_loop, 0, 256, "")
REPEATED(not_taken, 0, "beqz a1, 1f; addi a4, a4, 1; 1:")
REPEATED(taken, 0, FULL_SIZE("bnez a1, 1f; nop; 1: addi a4, a4, 1"))
/* Each target is four bytes long, and lies across two words. */
REPEATED(split_targets, 0, "c.j 1f; c.nop; c.nop; 1:" FULL_SIZE("addi a4, a4, 1") "; c.nop")
/* More than a small target buffer holds. */
LOOP(many_jumps, 0, 8, FULL_SIZE(".rept 96; j 1f; nop; 1: addi a4, a4, 1; .endr"))
LOOP(many_compressed_jumps, 0, 8,
     ".rept 96; c.j 1f; c.nop; 1: c.nop; .rept 4; c.addi a4, 1; .endr; .endr")
LOOP(alternating, 0, 256, "xori a5, a5, 1; andi a4, a5, 1; beqz a4, 1f; addi t0, t0, 1; 1:")
LOOP(random, 0, 512, NEXT_BIT "beqz a4, 1f; addi t0, t0, 1; 1:")
LOOP(inner_loops, 0, 32, "li a4, 20; 1: addi t0, t0, 1; addi a4, a4, -1; bnez a4, 1b")
LOOP(indirect, 0, 256,
     NEXT_BIT "lla t1, 1f; slli a4, a4, 1; add t1, t1, a4; jr t1; 1: c.nop; c.nop; c.nop")

[[gnu::noinline]] static void descend(u64 depth) {
    if (depth)
        descend(depth - 1);
    __asm__ volatile("nop");
}

KERNEL(calls, 0, 64) {
    while (count--)
        descend(2);
}

/* Deeper than a return stack. */
KERNEL(recursion, 0, 16) {
    while (count--)
        descend(24);
}

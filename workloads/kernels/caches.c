#include "kernels.h"

#define KIND "caches"

REPEATED(pointer_chain, 0, "ld a2, (a2)")
REPEATED(load_and_use, 0, "lw a4, 8(a2); add a5, a5, a4")
REPEATED(load_byte_and_use, 0, "lbu a4, 8(a2); add a5, a5, a4")
REPEATED(loads, 0, "ld a4, 8(a2); ld a5, 16(a2); ld t0, 24(a2); ld t1, 32(a2)")
REPEATED(stores, 0, "sd a1, 8(a2); sd a1, 16(a2); sd a1, 72(a2); sd a1, 80(a2)")
REPEATED(store_then_load, 0, "sd a1, 8(a2); ld a4, 8(a2); add a5, a5, a4")
REPEATED(store_then_load_later, 0, "sd a1, 8(a2); li t0, 1; li t1, 1; ld a4, 8(a2); li t2, 1")

LOOP(read_timer, 0, 64, "li t0, 0x200bff8; ld a4, (t0); add a5, a5, a4")

/* 32 lines in each of eight sets, in a cache whose ways hold 4 KiB. */
static volatile u64 *conflicting(u64 index) {
    return (u64 *)(DATA + index / 8 % 32 * PAGE_SIZE + index % 8 * LINE);
}
#define MISSES(name, statement)                                                                    \
    KERNEL(name, 0, 256) {                                                                         \
        _Pragma("nounroll") for (u64 index = 0; index < count; index++) {                          \
            volatile u64 *line = conflicting(index);                                               \
            statement;                                                                             \
        }                                                                                          \
    }

MISSES(load_misses, (void)*line)
MISSES(store_misses, *line = index)
MISSES(read_then_write, *line += 1)
MISSES(fill_lines, _Pragma("unroll") for (unsigned word = 0; word < 8; word++) line[word] = 0)
MISSES(copy_lines,
       _Pragma("unroll") for (unsigned word = 0; word < 8; word++) line[word + 64] = line[word])

#define JUMPS(text) ".rept 32; j 1f; .balign 4096; 1: nop;" text "; .endr"

/* 32 pages of code, whose lines fall in the same sets. */
LOOP(fetch_misses, 0, 4, JUMPS(""))
LOOP(straight_fetch_misses, 0, 2, JUMPS(".rept 60; addi t1, a1, 1; .endr"))

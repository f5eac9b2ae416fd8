#include "kernels.h"

#define KIND "arithmetic"

REPEATED(add_chain, 0, "add a4, a4, a1; add a4, a4, a1")
REPEATED(adds, 0, "add a4, a1, a1; add a5, a1, a1; add t0, a1, a1; add t1, a1, a1")
REPEATED(multiply_chain, 0, "mul a3, a3, a1")
REPEATED(multiplies, 0, "mul a4, a3, a3; mul a5, a3, a3")
REPEATED(multiply_narrow, 0, "mul a4, a1, a3; add a5, a5, a4")
REPEATED(multiply_word, 0, "mulw a4, a3, a3; add a5, a5, a4")
REPEATED(multiply_high, 0, "mulhu a4, a1, a3; add a5, a5, a4")
REPEATED(multiply_beside_adds, 0,
         "mul a4, a3, a3; .rept 6; addi t0, t0, 1; addi t1, t1, 1; .endr; add a5, a5, a4")
REPEATED(multiply_beside_store, 0,
         "mul a4, a1, a3; li t0, 1; li t1, 1; sd a1, 8(a2); li t2, 1; li t3, 1; add a5, a5, a4")
REPEATED(divide_short, 0, "divu a4, a3, a3; add a5, a5, a4")
LOOP(divide_long, 0, 64, "divu a4, a3, a1; add a5, a5, a4")
LOOP(divide_by_larger, 0, 64, "li t1, 1000; divu a4, a1, t1; add a5, a5, a4")
LOOP(divide_negative, 0, 64, "li t0, -1000; li t1, 7; div a4, t0, t1; add a5, a5, a4")
LOOP(remainder_word, 0, 64, "li t1, 1000; remuw a4, a3, t1; add a5, a5, a4")
LOOP(divide_beside_adds, 0, 64,
     "divuw a4, a3, a1; .rept 8; addi t0, t0, 1; addi t1, t1, 1; .endr; add a5, a5, a4")

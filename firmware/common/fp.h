/* fp_save and fp_load move f0 to f31, and then fcsr, to and from an array. The firmware is built
 * without floating point, so they are its only use of it. One assembly file of an image includes
 * this, and so defines them. */
#pragma once

#ifdef __ASSEMBLER__
/* clang-format off */

.macro each_fp_register op
.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \op f\n, 8 * \n(a0)
.endr
.endm

    .option push
    .option arch, +d
    .globl fp_save, fp_load
fp_save:
    each_fp_register fsd
    frcsr t0
    sd t0, 8 * 32(a0)
    ret
fp_load:
    each_fp_register fld
    ld t0, 8 * 32(a0)
    fscsr t0
    ret
    .option pop

/* clang-format on */
#else

#include "common/base.h"

void fp_save(u64 registers[33]);
void fp_load(const u64 registers[33]);

#endif

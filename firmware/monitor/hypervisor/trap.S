/* The late launch, and the way in and out of the monitor. sscratch and tp hold this hart's struct
 * hart. Wherever satp is in use, it maps the monitor at its own addresses. */
#include "common/riscv.h"
#include "monitor/stacks.h"

    .section .entry, "ax"
    .globl launch, other_start
    .hidden other_start
/* A struct hypervisor_header. */
launch:
    j 1f
    .balign 8
    .quad image_end - launch, host_size

/* A late_launch, on the first hart. The caller's registers become the guest's. */
1:  lla t0, first_hart
    each_register sd, t0, 5
    sd ra, 0(t0)
    take_stack zero
    clear bss_start, bss_end
    call hypervisor_launch
    j return

/* The firmware starts each other hart here, with its number in a0. */
other_start:
    take_stack a0
    call hypervisor_join
    j return

    .globl hypervisor_vector
    .hidden hypervisor_vector
    .balign 64
hypervisor_vector:
    csrrw tp, sscratch, tp
    each_register sd, tp, 4
    csrrw t0, sscratch, tp
    csrr t1, sepc
    csrr a0, scause
    csrr a1, stval
    sd t0, 8 * 4(tp)
    sd t1, 0(tp)
    mv sp, tp
    call hypervisor_trap
return:
    prepare_return sepc, tp
    each_register ld, tp, 4
    ld tp, 8 * 4(tp)
    sret

#include "common/fp.h"

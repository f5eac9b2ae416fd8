#include "monitor/core/binding.h"

void monitor_trap(struct fault fault) {
    u64 cause = fault.cause;
    if (__builtin_expect(is_access_fault(cause), true))
        monitor_access_fault(fault);
    else if ((long)cause < 0 && 1UL << (cause & 63) == INTERRUPT_MACHINE_SOFTWARE)
        monitor_ipi();
    else if ((long)cause < 0) /* the timer is the only other that it enables */
        monitor_tick();
    else if (cause == CAUSE_SUPERVISOR_ECALL)
        monitor_ecall();
    else
        monitor_other_trap(fault);
}

#include "common/layout.h"
#include "monitor/machine/machine.h"

#define MSIP ((volatile u32 *)CLINT_BASE)
#define MTIMECMP ((volatile u64 *)(CLINT_BASE + 0x4000))
#define MTIME (*(volatile u64 *)(CLINT_BASE + 0xbff8))
#define MACHINE_TIMER_INTERRUPT 0x80

/* The fences order the device's register with what the interrupt is about. */
void ipi_send(unsigned hart) {
    fence_all();
    MSIP[hart] = 1;
}

void ipi_poll(void) {}

void ipi_clear(void) {
    MSIP[this_hart()->id] = 0;
    fence_all();
}

u64 timer_now(void) { return MTIME; }

void timer_arm(u64 time) {
    if (time == NEVER) {
        csr_clear(mie, MACHINE_TIMER_INTERRUPT);
    } else {
        MTIMECMP[this_hart()->id] = time;
        csr_set(mie, MACHINE_TIMER_INTERRUPT);
    }
}

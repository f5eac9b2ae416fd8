#include "host/builtin/kernel/harts.h"

#include "common/layout.h"
#include "common/riscv.h"
#include "host/host.h"

#define WAKING_INTERRUPTS 0x22 /* the supervisor's software and timer interrupts */

static u32 locked;
static u64 all, idle, called; /* a bit for each hart */
static u64 alarms[MAX_HARTS] = {[0 ... MAX_HARTS - 1] = NEVER};
static u64 timers[MAX_HARTS] = {[0 ... MAX_HARTS - 1] = NEVER};

void host_lock(void) { spin_lock(&locked); }

void host_unlock(void) { spin_unlock(&locked); }

void harts_start(u64 count, void (*main)(u64 hart)) {
    all = (1UL << count) - 1;
    csr_write(sie, WAKING_INTERRUPTS);
    for (u64 other = 1; other < count; other++)
        host_start_hart(other, main);
    while (__atomic_load_n(&idle, __ATOMIC_ACQUIRE) != all - 1) {
    }
}

static bool any_rings_by(u64 harts, u64 time) {
    for (u64 hart = 0; harts; harts >>= 1, hart++)
        if (harts & 1 && alarms[hart] <= time)
            return true;
    return false;
}

void hart_idle(u64 hart, u64 due) {
    u64 alarm = alarms[hart] = any_rings_by(idle, due) ? NEVER : due;
    idle |= 1UL << hart;
    host_unlock();
    hart_set_timer(hart, alarm);
    csr_write(sie, WAKING_INTERRUPTS);
    for (u64 pending = 0; !(pending & WAKING_INTERRUPTS); pending = csr_read(sip))
        wait_for_interrupt();
    host_lock();
    idle &= ~(1UL << hart);
    called &= ~(1UL << hart);
}

bool others_are_idle(u64 hart) { return (idle | 1UL << hart) == all; }

void harts_call(u64 count) {
    u64 wanted = called;
    for (u64 left = called; left && count; left &= left - 1)
        count--;
    for (u64 left = idle & ~called; left && count; left &= left - 1, count--)
        wanted |= left & -left;
    if (wanted != called)
        sbi_call(SBI_IPI, 0, (u64[5]){wanted & ~called});
    called = wanted;
}

u64 hart_set_alarm(u64 hart, u64 due, u64 soonest, u64 latest) {
    if (due < latest && idle && !any_rings_by(idle, due))
        harts_call(1);
    due = max(due, soonest);
    bool falls_to_it = due < latest && !idle && !any_rings_by(all & ~(1UL << hart), due);
    return alarms[hart] = falls_to_it ? due : latest;
}

void hart_set_timer(u64 hart, u64 time) {
    if (timers[hart] != time)
        sbi_call(SBI_TIMER, 0, (u64[5]){time});
    timers[hart] = time;
}

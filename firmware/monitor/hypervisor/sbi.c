/* What only machine mode can do, and so is asked of the firmware or left to it. */
#include "monitor/core/pmp.h"
#include "monitor/hypervisor/hypervisor.h"

static u64 started = 1; /* a bit for each hart */
static struct {
    _Alignas(64) u64 time;
} alarms[MAX_HARTS] = {[0 ... MAX_HARTS - 1] = {NEVER}};

/* The core's first interrupt to a hart is the one that starts it. */
void ipi_send(unsigned hart) {
    extern const u8 other_start[];
    u64 bit = 1UL << hart;
    if (started & bit || __atomic_fetch_or(&started, bit, __ATOMIC_ACQ_REL) & bit)
        sbi_call(SBI_IPI, 0, (u64[5]){1, hart});
    else
        sbi_call(SBI_HARTS, 0, (u64[5]){hart, (u64)other_start});
}

void ipi_poll(void) {}

void ipi_clear(void) {
    csr_clear(sip, INTERRUPT_SUPERVISOR_SOFTWARE);
    fence_all();
}

u64 timer_now(void) { return csr_read(time); }

/* An alarm that is too early does no harm, and leaving it saves a call at most switches. */
void timer_arm(u64 time) {
    u64 *alarm = &alarms[this_hart()->id].time;
    if (time < *alarm) {
        *alarm = time;
        sbi_call(SBI_TIMER, 0, (u64[5]){time});
        csr_set(sie, INTERRUPT_SUPERVISOR_TIMER);
    }
}

void timer_rang(void) {
    alarms[this_hart()->id].time = NEVER;
    csr_clear(sie, INTERRUPT_SUPERVISOR_TIMER);
}

bool has_hypervisor_extension(void) { return true; }

unsigned pmp_entries;
void pmp_init(void) {}
void pmp_init_hart(void) {}
void pmp_load(const struct pmp_image *) {}

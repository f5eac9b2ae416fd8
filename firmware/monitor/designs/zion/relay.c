/* On the long path, a secure hypervisor stands between a guest and the monitor. It lies in the
 * guest's blocks, outside the second stage: a page of code, and one with each vCPU's frame. */
#include "monitor/core/support/harts.h"
#include "monitor/designs/zion/zion.h"

static_assert(MAX_HARTS * sizeof(struct frame) <= RELAY_SIZE - PAGE_SIZE);

extern const u8 relay_start[], relay_trap[], relay_end[];

static u64 offset_of(const u8 *label) { return (u64)label - (u64)relay_start; }

void relay_install(u64 address) { memcpy((void *)address, relay_start, offset_of(relay_end)); }

static u64 own_copy(void) { return guests[this_hart()->enclave->id].relay; }

static struct frame *guests_frame(void) {
    return (struct frame *)(own_copy() + PAGE_SIZE) + this_hart()->thread->number;
}

/* Machine interrupts cannot be delegated, so they are passed down, as SBI firmware does. */
static void pass_down(u64 cause) {
    if (cause == CAUSE_MACHINE_TIMER) {
        timer_arm(NEVER);
    } else {
        ipi_clear();
        harts_serve();
    }
    csr_set(mip, INTERRUPT_SUPERVISOR_SOFTWARE);
}

bool relay_arrive(struct fault *fault) {
    if ((long)fault->cause < 0) {
        pass_down(fault->cause);
        return false;
    }
    if (fault->cause != CAUSE_SUPERVISOR_ECALL)
        return true;
    *fault = (struct fault){csr_read(scause), csr_read(stval)};
    vcpu_of(this_hart()->thread)->fault_address = faulting_address(csr_read(htval), fault->address);
    csr_write(htval, 0); /* no switch covers these two, and the host can read them */
    csr_write(htinst, 0);
    this_hart()->frame = *guests_frame();
    csr_clear(mstatus, csr_read(sstatus) & STATUS_SPP ? 0 : STATUS_MPP);
    csr_set(mstatus, STATUS_MPV);
    if (fault->cause == CAUSE_INTERRUPT) {
        csr_clear(mip, INTERRUPT_SUPERVISOR_SOFTWARE);
        fault->cause = CAUSE_MACHINE_TIMER; /* a tick also delivers what an IPI was about */
    }
    return true;
}

void relay_depart(void) {
    struct frame *frame = &this_hart()->frame;
    if (!csr_read(stvec)) {
        csr_write(stvec, own_copy() + offset_of(relay_trap));
        csr_write(sie, INTERRUPT_SUPERVISOR_SOFTWARE);
        csr_set(medeleg, HYPERVISOR_TRAPS | ACCESS_FAULTS);
    }
    *guests_frame() = *frame;
    *frame = (struct frame){.pc = own_copy(), .a[0] = (u64)guests_frame()};
    u64 privilege = context_is_supervisor() ? STATUS_SPP : 0;
    csr_clear(mstatus, STATUS_MPV | STATUS_SPP | STATUS_SIE);
    csr_set(mstatus, STATUS_MPP_SUPERVISOR | privilege);
    csr_set(hstatus, HSTATUS_SPV);
}

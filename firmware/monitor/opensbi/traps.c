/* OpenSBI has saved the registers. The monitor takes all of an enclave's traps, and those of the
 * host's that concern it. */
#include "common/linux.h"
#include "monitor/core/lifecycle/threads.h"
#include "monitor/core/support/log.h"
#include "monitor/machine/machine.h"
#include "monitor/opensbi/hooks.h"

#define MACHINE_TIMER_INTERRUPT 0x80
#define CAUSE_IPI (1UL << 63 | 3)
enum { A0 = 10, A6 = 16, A7 = 17 };

/* By hart, during one trap. */
static struct {
    bool polled;       /* which cleared an IPI that the core has not seen */
    bool for_the_host; /* Linux has an interrupt, and an enclave has the hart */
} __attribute__((aligned(64))) ipis[MAX_HARTS];

u64 timer_now(void) { return opensbi_time(); }

void timer_arm(u64 time) {
    if (time == NEVER) {
        csr_clear(mie, MACHINE_TIMER_INTERRUPT);
    } else {
        opensbi_set_timer(time);
        csr_set(mie, MACHINE_TIMER_INTERRUPT);
    }
}

void ipi_send(unsigned hart) { opensbi_send_ipi(hart); }

/* OpenSBI's own IPIs share the line. It raises the software interrupt of whoever is running. */
void ipi_clear(void) {
    if (!this_hart()->enclave)
        return opensbi_serve_ipis();
    u64 enclaves_own = csr_read(mip) & INTERRUPT_SUPERVISOR_SOFTWARE;
    csr_clear(mip, INTERRUPT_SUPERVISOR_SOFTWARE);
    opensbi_serve_ipis();
    if (csr_read(mip) & INTERRUPT_SUPERVISOR_SOFTWARE) {
        csr_clear(mip, INTERRUPT_SUPERVISOR_SOFTWARE);
        context_interrupt_host();
        ipis[this_hart()->id].for_the_host = true;
    }
    csr_set(mip, enclaves_own);
}

void ipi_poll(void) {
    if (csr_read(mip) & INTERRUPT_MACHINE_SOFTWARE) {
        ipis[this_hart()->id].polled = true;
        ipi_clear();
    }
}

static void take_frame(const struct saved_registers *saved) {
    memcpy(&this_hart()->frame, saved->x, sizeof saved->x);
    this_hart()->frame.pc = saved->pc;
    drop_reservation(&this_hart()->frame.pc);
}

static long give_back(struct saved_registers *saved, bool whole_frame) {
    struct hart *hart = this_hart();
    if (whole_frame)
        memcpy(&saved->x[1], &hart->frame.ra, sizeof saved->x - sizeof(u64));
    saved->pc = hart->frame.pc;
    saved->status = csr_read(mstatus);
    if (ipis[hart->id].polled) {
        ipis[hart->id].polled = false;
        ipi_send(hart->id);
    }
    return true;
}

/* An idle hart of Linux's knows nothing of enclaves, so only this one's launcher can wake a thread
 * that has become ready. */
static long return_from_trap(struct saved_registers *saved) {
    struct hart *hart = this_hart();
    if (hart->enclave && (ipis[hart->id].for_the_host || host_is_called())) {
        hart->pause_at = 0;
        dispatch((struct fault){CAUSE_MACHINE_TIMER, 0});
    }
    ipis[hart->id].for_the_host = false;
    return give_back(saved, true);
}

long hook_call(struct saved_registers *saved) {
    if (!this_hart()->enclave && saved->x[A6] == CALL_FINISH) {
        log_counters();
        log_and_power_off(0);
    }
    take_frame(saved);
    dispatch((struct fault){CAUSE_SUPERVISOR_ECALL, 0});
    return_from_trap(saved);
    return SBI_OK;
}

/* It needs only the pc, unless it ends the enclave. */
static long serve_access_fault(struct saved_registers *saved, struct fault fault) {
    const struct enclave *faulting = this_hart()->enclave;
    this_hart()->frame.pc = saved->pc;
    if (PHYSICAL_TVAL && fault.cause != CAUSE_FETCH_ACCESS)
        fault.address = virtual_address(saved->x, saved->pc, fault.address);
    monitor_access_fault(fault);
    return give_back(saved, this_hart()->enclave != faulting);
}

static long serve_host(struct saved_registers *saved, u64 cause) {
    bool from_process = cause == CAUSE_USER_ECALL || cause == CAUSE_ILLEGAL_INSTRUCTION;
    if (from_process && saved->x[A7] == SBI_ENCLAVE)
        return hook_call(saved) == SBI_OK;
    if (cause == CAUSE_ILLEGAL_INSTRUCTION)
        return open_counters();
    if (cause == CAUSE_SUPERVISOR_ECALL && saved->x[A7] == SBI_TIMER && saved->x[A6] == 0)
        this_hart()->host_timer = saved->x[A0];
    return false;
}

/* Says whether it has served the trap. If not, OpenSBI does, which takes a call to hook_call(). */
long hook_trap(struct saved_registers *saved, u64 cause, u64 address) {
    bool in_enclave = this_hart()->enclave;
    if (is_access_fault(cause))
        return (in_enclave || monitor_serves_host_faults()) &&
               serve_access_fault(saved, (struct fault){cause, address});
    bool may_read_time = TIME_TRAPS && cause == CAUSE_ILLEGAL_INSTRUCTION;
    if (!in_enclave && may_read_time && reads_time(address))
        return false;
    if (!in_enclave && cause != CAUSE_IPI)
        return serve_host(saved, cause);
    if (cause == CAUSE_SUPERVISOR_ECALL && saved->x[A7] == SBI_ENCLAVE)
        return false;
    take_frame(saved);
    struct fault fault = {cause, address};
    if (may_read_time)
        serve_illegal(fault);
    else if (!is_misaligned(cause) || !serve_misaligned(&fault))
        dispatch(fault);
    return return_from_trap(saved);
}

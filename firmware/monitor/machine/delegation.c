/* Hands an exception that machine mode has taken to a lower mode, as the hardware would have. */
#include "common/virtualization/vcpu.h"
#include "monitor/machine/machine.h"

bool has_hypervisor_extension(void) { return csr_read(misa) >> ('H' - 'A') & 1; }

void context_pass_on(struct fault fault) {
    struct frame *frame = &this_hart()->frame;
    u64 status = csr_read(mstatus);
    bool from_supervisor = status & STATUS_MPP_SUPERVISOR;
    csr_write(sepc, frame->pc);
    csr_write(scause, fault.cause);
    csr_write(stval, fault.address);
    if (status & STATUS_MPV) {
        csr_write(htval, csr_read(mtval2));
        csr_clear(hstatus, HSTATUS_SPVP);
        csr_set(hstatus, HSTATUS_SPV | (from_supervisor ? HSTATUS_SPVP : 0));
    } else if (has_hypervisor_extension()) {
        csr_clear(hstatus, HSTATUS_SPV);
    }
    csr_clear(mstatus, STATUS_MPV | STATUS_SPP | STATUS_SPIE | STATUS_SIE);
    csr_set(mstatus, STATUS_MPP_SUPERVISOR | (from_supervisor ? STATUS_SPP : 0) |
                         (status & STATUS_SIE ? STATUS_SPIE : 0));
    frame->pc = align_down(csr_read(stvec), 4);
}

bool delegate(struct fault fault) {
    /* These are kept back only to be emulated. They belong where page faults go. */
    bool kept =
        is_misaligned(fault.cause) || (TIME_TRAPS && fault.cause == CAUSE_ILLEGAL_INSTRUCTION);
    u64 bit = 1UL << (kept ? CAUSE_LOAD_PAGE_FAULT : fault.cause);
    u64 status = csr_read(mstatus);
    if (!(csr_read(medeleg) & bit))
        return false;
    if (status & STATUS_MPV && csr_read(hedeleg) & bit) {
        guest_take_trap(&this_hart()->frame, fault.cause, fault.address,
                        status & STATUS_MPP_SUPERVISOR);
        csr_set(mstatus, STATUS_MPP_SUPERVISOR);
    } else {
        context_pass_on(fault);
    }
    return true;
}

/* A trap that is not a guest's own comes here, and the host never sees one. */
#include "monitor/designs/zion/zion.h"

void intercept(struct fault fault) {
    if (this_hart()->thread && takes_long_path && !relay_arrive(&fault))
        return;
    if (this_hart()->thread && !takes_long_path && is_guest_fault(fault.cause))
        vcpu_of(this_hart()->thread)->fault_address =
            faulting_address(csr_read(mtval2), fault.address);
    monitor_trap(fault);
    if (this_hart()->thread && takes_long_path)
        relay_depart();
}

static void serve_device(struct vcpu *vcpu, struct fault fault) {
    const struct frame *frame = &this_hart()->frame;
    csr_clear(hstatus, HSTATUS_SPVP);
    csr_set(hstatus, context_is_supervisor() ? HSTATUS_SPVP : 0);
    struct word_access access = decode_word_access(GUEST_INSTRUCTION(mtvec, frame->pc));
    if (!access.length || fault.cause == CAUSE_GUEST_FETCH_FAULT)
        return monitor_access_fault(fault);
    vcpu->access = access;
    ask_host((struct shared_vcpu){access.stores ? NEEDS_STORE : NEEDS_LOAD, vcpu->fault_address,
                                  access.stores ? 0 : access.reg, stored_word(frame, access)});
}

static void serve_guest_fault(struct fault fault) {
    struct vcpu *vcpu = vcpu_of(this_hart()->thread);
    u64 address = vcpu->fault_address;
    if (in_guest_ram(address))
        serve_ram_fault(address);
    else if (is_shared(address))
        ask_host((struct shared_vcpu){NEEDS_SHARED_PAGE, align_down(address, PAGE_SIZE), 0, 0});
    else
        serve_device(vcpu, fault);
}

void serve_trap(struct fault fault) {
    if (!this_hart()->enclave) {
        context_pass_on(fault);
    } else if (fault.cause == CAUSE_GUEST_ECALL) {
        monitor_ecall();
    } else if (is_guest_fault(fault.cause)) {
        serve_guest_fault(fault);
    } else if (fault.cause == CAUSE_VIRTUAL_INSTRUCTION) {
        guest_refuse_instruction(&this_hart()->frame, fault.address, context_is_supervisor());
        csr_set(mstatus, STATUS_MPP_SUPERVISOR);
    } else {
        enclave_fail_authentication(fault.address);
    }
}

/* A trap that is not a guest's own comes here, and the host never sees one. */
#include "common/virtualization/guest_sbi.h"
#include "monitor/core/lifecycle/threads.h"
#include "monitor/core/lifecycle/timers.h"
#include "monitor/core/support/log.h"
#include "monitor/designs/zion/zion.h"

void intercept(struct fault fault) {
    if (this_hart()->thread && takes_long_path && !relay_arrive(&fault))
        return;
    if (this_hart()->thread && !takes_long_path && is_guest_fault(fault.cause))
        vcpu_of(this_hart()->thread)->fault_address =
            faulting_address(csr_read(mtval2), fault.address);
    monitor_trap(fault);
    /* A thread's one interrupt is for Linux its timer's. */
    if (guests_run_linux && this_hart()->thread && guest_take_interrupt())
        csr_set(hvip, INTERRUPT_GUEST_TIMER);
    if (this_hart()->thread && takes_long_path)
        relay_depart();
}

static void serve_device(struct vcpu *vcpu, struct fault fault) {
    const struct frame *frame = &this_hart()->frame;
    csr_clear(hstatus, HSTATUS_SPVP);
    csr_set(hstatus, context_is_supervisor() ? HSTATUS_SPVP : 0);
    struct access access = decode_access(GUEST_INSTRUCTION(mtvec, frame->pc));
    if (!moves_word(access) || fault.cause == CAUSE_GUEST_FETCH_FAULT)
        return monitor_access_fault(fault);
    vcpu->access = access;
    ask_host((struct shared_vcpu){access.stores ? NEEDS_STORE : NEEDS_LOAD, vcpu->fault_address,
                                  access.stores ? 0 : access.reg,
                                  (u32)stored_integer(frame, access)});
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

/* Says whether it has served the trap. The launcher calls by a virtual instruction. */
static bool serve_linux(u64 cause) {
    struct frame *frame = &this_hart()->frame;
    u64 extension = frame->a[7], time = frame->a[0];
    if (cause == CAUSE_VIRTUAL_INSTRUCTION && extension != SBI_ENCLAVE)
        return open_counters();
    if (cause != CAUSE_VIRTUAL_INSTRUCTION && cause != CAUSE_GUEST_ECALL)
        return false;
    if (extension == SBI_ENCLAVE) {
        monitor_ecall();
    } else if (extension == SBI_RESET) {
        log_failure(RESET_MESSAGE);
        enclave_exit(EXIT_KILLED);
    } else if (answer_standard_call(frame)) {
        timer_set_for_thread(time);
        deliver_pending();
    }
    return true;
}

void serve_trap(struct fault fault) {
    if (!this_hart()->enclave) {
        context_pass_on(fault);
    } else if (guests_run_linux && serve_linux(fault.cause)) {
        return;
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

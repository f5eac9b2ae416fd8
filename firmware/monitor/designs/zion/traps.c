/* A trap that is not a guest's own comes here, and the host never sees one. */
#include "monitor/core/lifecycle/threads.h"
#include "monitor/designs/zion/zion.h"
#include "teesim/marks.h"

#define WFI 0x10500073
#define CAUSE_HOSTS_DEVICE (1UL << 63 | 9)

/* Linux's drivers must not wait for the guest's next exit, so their interrupt comes here while a
 * guest runs. It ends the turn, as the host's timer does. */
static void watch_hosts_devices(void) {
    csr_set(mie, INTERRUPT_SUPERVISOR_EXTERNAL);
    csr_clear(mideleg, INTERRUPT_SUPERVISOR_EXTERNAL);
}

static struct fault as_tick(void) {
    csr_clear(mie, INTERRUPT_SUPERVISOR_EXTERNAL);
    this_hart()->pause_at = 0;
    return (struct fault){CAUSE_MACHINE_TIMER, 0};
}

void intercept(struct fault fault) {
    const struct thread *running = this_hart()->thread;
    if (fault.cause == CAUSE_HOSTS_DEVICE)
        fault = as_tick();
    if (running && takes_long_path && !relay_arrive(&fault))
        return;
    if (running && !takes_long_path && is_guest_fault(fault.cause))
        vcpu_of(running)->fault_address = faulting_address(csr_read(mtval2), fault.address);
    monitor_trap(fault);
    if (guests_run_linux && !running && this_hart()->thread)
        watch_hosts_devices();
    /* Linux takes that interrupt before any code of ours could mark it. */
    if (guests_run_linux && fault.cause == CAUSE_MACHINE_TIMER && running &&
        csr_read(mip) & INTERRUPT_SUPERVISOR_TIMER)
        mark_exit(EXIT_TIMER);
    if (this_hart()->thread && takes_long_path)
        relay_depart();
}

static void serve_device(struct vcpu *vcpu, struct fault fault) {
    const struct frame *frame = &this_hart()->frame;
    csr_clear(hstatus, HSTATUS_SPVP);
    csr_set(hstatus, context_is_supervisor() ? HSTATUS_SPVP : 0);
    struct access access = decode_access(GUEST_INSTRUCTION(mtvec, frame->pc));
    if (!moves_integer(access) || fault.cause == CAUSE_GUEST_FETCH_FAULT)
        return monitor_access_fault(fault);
    vcpu->access = access;
    ask_host((struct shared_vcpu){.need = access.stores ? NEEDS_STORE : NEEDS_LOAD,
                                  .address = vcpu->fault_address,
                                  .instruction = transformed(access),
                                  .value = cut_to_size(access, stored_integer(frame, access))});
}

static void serve_guest_fault(struct fault fault) {
    struct vcpu *vcpu = vcpu_of(this_hart()->thread);
    u64 address = vcpu->fault_address;
    if (in_guest_ram(address))
        serve_ram_fault(address);
    else if (is_shared(address))
        ask_host((struct shared_vcpu){.need = NEEDS_SHARED_PAGE,
                                      .address = align_down(address, PAGE_SIZE)});
    else
        serve_device(vcpu, fault);
}

static bool is_wait(struct fault fault) {
    return fault.cause == CAUSE_VIRTUAL_INSTRUCTION && fault.address == WFI &&
           context_is_supervisor();
}

void serve_trap(struct fault fault) {
    if (!this_hart()->enclave) {
        context_pass_on(fault);
    } else if (fault.cause == CAUSE_GUEST_ECALL) {
        this_hart()->frame.a[7] == SBI_ENCLAVE ? monitor_ecall() : serve_standard_call();
        if (guests_run_linux) /* or a long call would count as part of the tick that follows it */
            mark_exit(EXIT_SERVED);
    } else if (is_wait(fault)) {
        this_hart()->frame.pc += 4;
        ask_host((struct shared_vcpu){.need = NEEDS_INTERRUPT});
    } else if (is_guest_fault(fault.cause)) {
        serve_guest_fault(fault);
    } else if (fault.cause == CAUSE_VIRTUAL_INSTRUCTION) {
        guest_refuse_instruction(&this_hart()->frame, fault.address, context_is_supervisor());
        csr_set(mstatus, STATUS_MPP_SUPERVISOR);
    } else {
        enclave_fail_authentication(fault.address);
    }
}

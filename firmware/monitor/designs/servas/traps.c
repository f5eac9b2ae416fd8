/* Where each trap goes: to the enclave's runtime, to the host, or to the enclave's end. */
#include "common/settings.h"
#include "monitor/core/memory/copy.h"
#include "monitor/core/support/harts.h"
#include "monitor/core/support/log.h"
#include "monitor/designs/servas/servas.h"

COUNTER(failures, "servas.authentication_failures");

static u64 penalty;

void traps_init(void) { penalty = timer_span(settings.servas.penalty); }

/* The lock is held throughout, so that guessing on several harts is no faster. */
bool punish_failure(void) {
    const struct enclave *enclave = this_hart()->enclave;
    monitor_lock();
    failures.value++;
    for (u64 end = timer_now() + penalty; timer_now() < end;)
        harts_serve();
    bool last = enclave && ++instance_of(enclave)->attempts >= settings.servas.attempts;
    monitor_unlock();
    return last;
}

/* For when the monitor cannot reach the runtime's frame. */
static void give_up(u64 cause) {
    struct fault failed = take_copy_fault();
    if (failed.cause == CAUSE_AUTHENTICATION) {
        punish_failure();
        return enclave_fail_authentication(failed.address);
    }
    log_failure("its runtime cannot take trap %lu at pc 0x%lx", cause, this_hart()->frame.pc);
    enclave_exit(EXIT_KILLED);
}

/* As reflect() does, but a trap in the runtime itself puts its frame on that one's stack. */
static void make_upcall(struct fault fault) {
    struct hart *hart = this_hart();
    struct frame *frame = &hart->frame;
    const struct upcall *upcall = &hart->thread->upcall;
    bool nested = in_upper_half(frame->pc) && in_upper_half(frame->sp);
    u64 place = nested ? align_down(frame->sp - sizeof *frame, 16) : upcall->frame_virtual;
    if (!upcall->frame || frame->pc == upcall->pc ||
        !copy_named((struct named){hart->enclave, place}, in_monitor(frame), sizeof *frame))
        return give_up(fault.cause);
    frame->pc = upcall->pc;
    frame->sp = frame->a[0] = place;
    frame->a[1] = fault.cause;
    frame->a[2] = fault.address;
}

void return_from_upcall(u64 frame) {
    struct hart *hart = this_hart();
    if (!copy_named(in_monitor(&hart->frame), (struct named){hart->enclave, frame},
                    sizeof hart->frame))
        give_up(CAUSE_USER_ECALL);
}

static bool is_swapped_out(struct fault fault) {
    return fault.cause >= CAUSE_FETCH_PAGE_FAULT && fault.cause <= CAUSE_STORE_PAGE_FAULT &&
           (entry_for(this_hart()->enclave, fault.address).pte & (PTE_SWAPPED | PTE_VALID)) ==
               PTE_SWAPPED;
}

static void serve_host(struct fault fault) {
    u64 function = this_hart()->frame.a[6];
    if (fault.cause == CAUSE_ILLEGAL_INSTRUCTION && (u32)fault.address == SERVAS_INSTRUCTION &&
        (function == CALL_ENTER || function == CALL_RESUME || function == SERVAS_NULL) &&
        this_hart()->frame.a[7] == SBI_ENCLAVE)
        return monitor_ecall();
    if (fault.cause == CAUSE_AUTHENTICATION)
        punish_failure();
    context_pass_on(fault);
}

void serve_trap(struct fault fault) {
    if (!this_hart()->enclave)
        serve_host(fault);
    else if (fault.cause == CAUSE_USER_ECALL && this_hart()->frame.a[7] == SBI_ENCLAVE)
        monitor_ecall();
    else if (fault.cause == CAUSE_AUTHENTICATION && punish_failure())
        enclave_fail_authentication(fault.address);
    else if (is_swapped_out(fault))
        ask_host(
            (union servas_request){.wish = ASK_SWAP_IN, .page_number = (long)fault.address >> 12},
            0, false);
    else
        make_upcall(fault);
}

/* The calls of common/virtualization/guest.h, and those of the core's that mean more here. */
#include "monitor/core/calls/calls.h"

#include "monitor/core/attestation/attestation.h"
#include "monitor/core/calls/guest_log.h"
#include "monitor/core/lifecycle/threads.h"
#include "monitor/core/support/harts.h"
#include "monitor/designs/zion/zion.h"

COUNTER(completed, "enclaves.completed");

static struct thread *stopped_thread(const u64 *argument) {
    const struct enclave *enclave = enclave_find(argument[0]);
    struct thread *thread =
        enclave && argument[1] < enclave->thread_count ? enclave->threads[argument[1]] : NULL;
    return thread && thread->state != THREAD_RUNNING ? thread : NULL;
}

static long call_on_guest(u64 function, const u64 *argument) {
    struct enclave *enclave = enclave_find(argument[0]);
    const struct thread *thread = stopped_thread(argument);
    if (!enclave)
        return SBI_INVALID_PARAMETER;
    switch (function) {
    case ZION_SHARE_VCPUS: return share_vcpus(enclave, argument[1]);
    case ZION_SHARE_TABLE: return share_table(enclave, argument[1]);
    case ZION_MAP_SHARED: return map_shared(enclave, argument[1], argument[2]);
    case ZION_FOLLOW_HOST: return follow_host(enclave, argument[1]);
    case ZION_INTERRUPT: thread_interrupt(&enclave->first_thread); return SBI_OK;
    default: return thread ? vcpu_call(thread, function, argument[2]) : SBI_INVALID_PARAMETER;
    }
}

static void resume(struct frame *frame) {
    struct thread *thread = stopped_thread(frame->a);
    if (thread && !take_answer(thread))
        return answer(frame, only(SBI_DENIED));
    serve_call();
    struct vcpu *vcpu = this_hart()->thread ? vcpu_of(thread) : NULL;
    if (vcpu && vcpu->asked.need == NEEDS_POOL) {
        vcpu->asked.need = NEEDS_NOTHING;
        serve_ram_fault(vcpu->fault_address);
    }
}

static void host_call(struct frame *frame, u64 function) {
    if (function == CALL_RESUME)
        resume(frame);
    else if (function == GUESTS_KIND)
        answer(frame, unless_zero(CONFIDENTIAL_GUESTS));
    else if (function == GUESTS_LOG)
        answer(frame, only(log_for_guest(frame->a, &completed)));
    else if (function >= ZION_SHARE_VCPUS && function <= ZION_INTERRUPT)
        answer(frame, only(call_on_guest(function, frame->a)));
    else if (function == CALL_RESIZE_POOL)
        answer(frame, only(move_pool_end(frame->a[0])));
    else if (frame->a[1] <= RUNTIME_SIZE && !pool_has_room_for(frame->a[1]))
        answer(frame, only(SBI_INVALID_STATE));
    else
        serve_call();
}

static void guest_call(struct enclave *caller, struct frame *frame, u64 function) {
    if (function == GUEST_REPORT) {
        answer(frame, only(attest(caller, frame->a[0], frame->a[1])));
    } else if (function == CALL_OFFERS) {
        answer(frame, unless_zero(OFFERS_VIRTIO | OFFERS_TRUST));
    } else {
        serve_call();
        if (!frame->a[0])
            vcpu_begin(caller->threads[frame->a[1]], csr_read(vsatp));
    }
}

static bool is_own(const struct enclave *caller, u64 function) {
    if (caller)
        return function == GUEST_REPORT || function == CALL_OFFERS || function == CALL_START_THREAD;
    return function == CALL_CREATE || function == CALL_RESUME || function == CALL_RESIZE_POOL ||
           (function >= GUESTS_KIND && function <= ZION_INTERRUPT &&
            (function != GUESTS_LOG || guests_run_linux));
}

void serve_own_call(void) {
    struct enclave *caller = this_hart()->enclave;
    struct frame *frame = &this_hart()->frame;
    u64 function = frame->a[6], first = frame->a[0], second = frame->a[1];
    if (frame->a[7] != SBI_ENCLAVE || !is_own(caller, function)) {
        serve_call();
    } else {
        monitor_lock();
        caller ? guest_call(caller, frame, function) : host_call(frame, function);
        monitor_unlock();
    }
    /* A call that met a page with no frame has done nothing, and is made again once it has one. */
    u64 lacking = caller ? take_lacking_page() : 0;
    if (lacking) {
        frame->pc -= 4;
        frame->a[0] = first;
        frame->a[1] = second;
        serve_ram_fault(lacking);
    }
}

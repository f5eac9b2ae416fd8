/* The calls of teesim/servas.h, and those of the core's that mean something else here. */
#include "monitor/core/calls/calls.h"

#include "monitor/core/sharing/segments.h"
#include "monitor/core/support/harts.h"
#include "monitor/core/support/log.h"
#include "monitor/designs/servas/servas.h"

COUNTER(create_cycles, "servas.create_cycles");

static struct sbi_result kernel_call(u64 function, const u64 *argument) {
    struct enclave *enclave = enclave_find(argument[0]);
    if (!enclave)
        return only(SBI_INVALID_PARAMETER);
    if (function == SERVAS_LOCATE)
        return unless_zero(enclave->pinned.base);
    if (function == SERVAS_SWAP_OUT)
        return only(swap_out(enclave, argument[1], argument[2], argument[3], argument[4]));
    return only(swap_in(enclave, argument[1], argument[2], argument[3]));
}

static void host_call(struct frame *frame, u64 function) {
    if (function >= SERVAS_LOCATE && function <= SERVAS_SWAP_IN) {
        monitor_lock();
        answer(frame, kernel_call(function, frame->a));
        monitor_unlock();
    } else if (function == CALL_CREATE) {
        u64 start = csr_read(mcycle);
        serve_call();
        __atomic_fetch_add(&create_cycles.value, csr_read(mcycle) - start, __ATOMIC_RELAXED);
    } else {
        serve_call();
    }
}

static struct sbi_result call_on_others(struct enclave *caller, u64 function, const u64 *argument) {
    monitor_lock();
    struct sbi_result result =
        function == SERVAS_AGREE ? only(agree(caller, argument[0], argument[1]))
                                 : segment_create(caller, argument[0], argument[1], OFFERS_SECRETS);
    monitor_unlock();
    return result;
}

static void enclave_call(struct enclave *caller, struct frame *frame, u64 function) {
    u64 first = frame->a[0], second = frame->a[1];
    switch (function) {
    case CALL_RETURN: return return_from_upcall(first);
    case CALL_SET_UPCALL:
        this_hart()->thread->upcall = (struct upcall){first, frame->a[2], frame->a[2]};
        return answer(frame, only(SBI_OK));
    case CALL_MAP ... CALL_LOOKUP:
    case CALL_NEW_SPACE ... CALL_SWITCH_SPACE: return answer(frame, only(SBI_NOT_SUPPORTED));
    case CALL_MEASURE: return answer(frame, only(check_launch(caller, first)));
    case SERVAS_EEXIT:
        answer(frame, only(SBI_OK));
        return ask_host((union servas_request){first}, second, true);
    case SERVAS_EPREPARE ... SERVAS_EMOD:
        return answer(frame, only(page_call(caller, function, frame->a)));
    case SERVAS_EGETSEALKEY: return answer(frame, only(give_seal_key(caller, first)));
    case SERVAS_AGREE:
    case SERVAS_SHARE: return answer(frame, call_on_others(caller, function, frame->a));
    default: return serve_call();
    }
}

void serve_own_call(void) {
    struct enclave *caller = this_hart()->enclave;
    struct frame *frame = &this_hart()->frame;
    u64 function = frame->a[6], first = frame->a[0], second = frame->a[1];
    if (frame->a[7] != SBI_ENCLAVE)
        return serve_call();
    if (function == SERVAS_NULL)
        return answer(frame, only(SBI_OK));
    if (!caller)
        return host_call(frame, function);
    enclave_call(caller, frame, function);

    /* A call that could not reach its buffer has done nothing, and traps as an access would. */
    struct fault fault = take_copy_fault();
    if (fault.cause) {
        frame->pc -= 4;
        frame->a[0] = first;
        frame->a[1] = second;
        serve_trap(fault);
    }
}

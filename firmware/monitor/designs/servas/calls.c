/* The calls of teesim/servas.h, and those of the core's that mean something else here. */
#include "monitor/core/calls/calls.h"

#include "monitor/core/support/harts.h"
#include "monitor/core/support/log.h"
#include "monitor/designs/servas/servas.h"

COUNTER(create_cycles, "servas.create_cycles");

static long kernel_call(u64 function, const u64 *argument) {
    struct enclave *enclave = enclave_find(argument[0]);
    if (!enclave)
        return SBI_INVALID_PARAMETER;
    if (function == SERVAS_SWAP_OUT)
        return swap_out(enclave, argument[1], argument[2], argument[3], argument[4]);
    if (function == SERVAS_SWAP_IN)
        return swap_in(enclave, argument[1], argument[2], argument[3]);
    harts_request(enclave->harts, REQUEST_TLB);
    return SBI_OK;
}

/* The image says where it lies, and so where it starts. */
static void ecreate(const struct frame *frame) {
    u64 start = csr_read(mcycle);
    monitor_lock();
    serve_call();
    struct enclave *made = frame->a[0] ? NULL : enclave_find(frame->a[1]);
    if (made)
        made->first_thread.context.frame.pc = instance_of(made)->range.base;
    create_cycles.value += csr_read(mcycle) - start;
    monitor_unlock();
}

static void host_call(struct frame *frame, u64 function) {
    switch (function) {
    case SERVAS_SWAP_OUT ... SERVAS_FENCE:
        monitor_lock();
        answer(frame, only(kernel_call(function, frame->a)));
        return monitor_unlock();
    case SERVAS_RECLAIM:
        return answer(frame, only(reclaim_frames((struct span){frame->a[0], frame->a[1]})));
    case CALL_CREATE: return ecreate(frame);
    case CALL_RESIZE_POOL: return answer(frame, only(SBI_NOT_SUPPORTED));
    default: return serve_call();
    }
}

/* SBI's own calls read the host's memory, and no enclave's metadata. */
static void serve_standard_call(void) {
    REACH_METADATA(this_hart()->enclave);
    serve_call();
}

/* A call that tries a secret on shared data is as much a guess as a load is. */
static void serve_page_call(const struct enclave *caller, struct frame *frame, u64 function) {
    u64 view = frame->a[0];
    long error = page_call(caller, function, frame->a);
    if (error == SBI_DENIED && type_in(view) == RVAS_SHARED_DATA && punish_failure())
        enclave_fail_authentication(page_in(view));
    else
        answer(frame, only(error));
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
    case CALL_SEGMENT_CREATE:
        log_unsupported("this design shares memory by a secret, and never hands it over; set "
                        "comm.mechanism=shared");
        return answer(frame, only(SBI_NOT_SUPPORTED));
    case CALL_MEASURE: return answer(frame, only(check_launch(caller, first)));
    case CALL_ALLOCATE: return ask_host((union servas_request){.wish = ASK_CHUNK}, 0, true);
    case SERVAS_EEXIT: return ask_host((union servas_request){first}, second, true);
    case SERVAS_DECRYPT:
        return answer(frame, only(decrypt_input(caller, first, second, frame->a[2])));
    case SERVAS_EPREPARE ... SERVAS_ACCEPT: return serve_page_call(caller, frame, function);
    case SERVAS_EGETSEALKEY: return answer(frame, only(give_seal_key(caller, first)));
    case SERVAS_AGREE:
        monitor_lock();
        answer(frame, only(agree(caller, first, second)));
        return monitor_unlock();
    default: return serve_call();
    }
}

void serve_own_call(void) {
    struct enclave *caller = this_hart()->enclave;
    struct frame *frame = &this_hart()->frame;
    u64 function = frame->a[6], first = frame->a[0], second = frame->a[1];
    if (frame->a[7] != SBI_ENCLAVE)
        return serve_standard_call();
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

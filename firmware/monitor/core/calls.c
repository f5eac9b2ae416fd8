/* The SBI calls. Each checks its caller and its arguments before it changes anything. */
#include "common/layout.h"
#include "monitor/core/design.h"
#include "monitor/core/harts.h"
#include "monitor/core/log.h"
#include "monitor/core/pool.h"
#include "monitor/core/user_mode.h"

static bool host_owns(struct span span) {
    return within(span.base, span.size, HOST_BASE, POOL_BASE);
}

static long create(const u64 *argument, u64 *id) {
    struct span runtime = {argument[0], argument[1]}, input = {argument[2], argument[3]};
    if (!host_owns(runtime) || !host_owns(input))
        return SBI_INVALID_ADDRESS;
    if (runtime.size == 0 || runtime.size > RUNTIME_SIZE)
        return SBI_INVALID_PARAMETER;
    struct enclave *enclave = enclave_create(runtime, input, argument[4]);
    if (!enclave)
        return SBI_FAILED;
    *id = enclave->id;
    return SBI_OK;
}

static long log_for(const struct enclave *caller, const u64 *argument) {
    struct span text = {argument[1], argument[2]};
    if (argument[0] < RECORD_STDOUT || argument[0] > RECORD_CLIENT_EXIT ||
        (argument[0] >= RECORD_UNSUPPORTED && argument[0] <= RECORD_COUNTERS))
        return SBI_INVALID_PARAMETER;
    if (!(caller ? enclave_may_use(caller, text) : host_owns(text)))
        return SBI_INVALID_ADDRESS;
    log_record(argument[0], (const void *)text.base, text.size);
    return SBI_OK;
}

static long read_input(const struct enclave *caller, const u64 *argument) {
    struct span buffer = {argument[0], argument[2]};
    if (!enclave_may_use(caller, buffer))
        return SBI_INVALID_ADDRESS;
    if (!within(argument[1], buffer.size, 0, caller->input.size))
        return SBI_INVALID_PARAMETER;
    memcpy((void *)buffer.base, (const void *)(caller->input.base + argument[1]), buffer.size);
    return SBI_OK;
}

static void answer(struct frame *frame, long error, u64 value) {
    frame->a[0] = error;
    frame->a[1] = value;
}

/* A call that switches domain answers first, since the frame is then another domain's. */
static void host_call(struct frame *frame) {
    u64 function = frame->a[6], id = 0;
    struct enclave *enclave = enclave_find(frame->a[0]);
    switch (function) {
    case CALL_CREATE: {
        long error = create(frame->a, &id);
        return answer(frame, error, id);
    }
    case CALL_ENTER:
    case CALL_RESUME:
        if (!enclave || enclave->state != (function == CALL_ENTER ? ENCLAVE_FRESH : ENCLAVE_PAUSED))
            return answer(frame, SBI_INVALID_PARAMETER, 0);
        answer(frame, SBI_OK, 0);
        return enclave_enter(enclave);
    case CALL_DESTROY:
        if (!enclave || enclave->state == ENCLAVE_RUNNING)
            return answer(frame, SBI_INVALID_PARAMETER, 0);
        enclave_destroy(enclave);
        return answer(frame, SBI_OK, 0);
    case CALL_REPORT: return answer(frame, SBI_OK, log_counters());
    case CALL_LOG: return answer(frame, log_for(NULL, frame->a), 0);
    default: return answer(frame, SBI_DENIED, 0);
    }
}

static void enclave_call(struct enclave *caller, struct frame *frame) {
    switch (frame->a[6]) {
    case CALL_LOG: return answer(frame, log_for(caller, frame->a), 0);
    case CALL_PAUSE: answer(frame, SBI_OK, 0); return enclave_pause();
    case CALL_EXIT: return enclave_exit(frame->a[0]);
    case CALL_ALLOCATE: {
        monitor_lock();
        u64 chunk = design.grant(caller);
        monitor_unlock();
        return answer(frame, chunk ? SBI_OK : SBI_FAILED, chunk);
    }
    case CALL_READ_INPUT: return answer(frame, read_input(caller, frame->a), 0);
    default: break;
    }
    if (!caller->user_mode)
        return answer(frame, SBI_DENIED, 0);
    switch (frame->a[6]) {
    case CALL_MAP: return answer(frame, user_mode_map(caller, frame->a), 0);
    case CALL_UNMAP: sv39_unmap(&caller->tables, frame->a[0]); return answer(frame, SBI_OK, 0);
    case CALL_LOOKUP: return answer(frame, SBI_OK, user_mode_lookup(caller, frame->a[0]));
    case CALL_SET_UPCALL: return answer(frame, user_mode_set_upcall(caller, frame->a), 0);
    case CALL_RETURN:
        if (!caller->upcall.frame)
            return answer(frame, SBI_FAILED, 0);
        *frame = *(const struct frame *)caller->upcall.frame;
        return;
    default: return answer(frame, SBI_DENIED, 0);
    }
}

static void console_write(struct frame *frame) {
    struct span text = {frame->a[1], frame->a[0]};
    if (!host_owns(text))
        return answer(frame, SBI_INVALID_PARAMETER, 0);
    for (u64 offset = 0; offset < text.size; offset++)
        console_put(((const char *)text.base)[offset]);
    answer(frame, SBI_OK, text.size);
}

static long start_hart(const u64 *argument) {
    if (!host_owns((struct span){argument[1], 2}))
        return SBI_INVALID_ADDRESS;
    return hart_start(argument[0], (struct host_start){argument[1], argument[2]});
}

/* A first hart of -1 stands for all. A fence for a range empties the whole TLB. */
static long request_of_harts(const u64 *argument, enum request request) {
    u64 mask = argument[0], first = argument[1], online = harts_online();
    if (first != ~0UL && (first >= MAX_HARTS || mask & ~(online >> first)))
        return SBI_INVALID_PARAMETER;
    harts_request(first == ~0UL ? online : mask << first, request);
    return SBI_OK;
}

static void standard_call(u64 extension, struct frame *frame) {
    u64 function = frame->a[6];
    if (extension == SBI_CONSOLE && function == 0)
        console_write(frame);
    else if (extension == SBI_RESET && function == 0)
        power_off(frame->a[1] != 0);
    else if (extension == SBI_HARTS && function == 0)
        answer(frame, start_hart(frame->a), 0);
    else if (extension == SBI_IPI && function == 0)
        answer(frame, request_of_harts(frame->a, REQUEST_HOST_INTERRUPT), 0);
    else if (extension == SBI_FENCE && function <= 2)
        answer(frame, request_of_harts(frame->a, function ? REQUEST_TLB : REQUEST_CODE), 0);
    else
        answer(frame, SBI_NOT_SUPPORTED, 0);
}

void monitor_ecall(void) {
    struct hart *hart = this_hart();
    struct frame *frame = &hart->frame;
    u64 extension = frame->a[7];
    frame->pc += 4;
    if (hart->enclave && extension == SBI_ENCLAVE) {
        enclave_call(hart->enclave, frame);
    } else if (hart->enclave) {
        answer(frame, SBI_NOT_SUPPORTED, 0);
    } else if (extension == SBI_ENCLAVE) {
        monitor_lock();
        host_call(frame);
        monitor_unlock();
    } else {
        standard_call(extension, frame);
    }
}

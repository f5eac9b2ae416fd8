/* The calls of SBI_ENCLAVE. Each checks its caller and its arguments before it changes anything. */
#include "monitor/core/calls/calls.h"
#include "common/layout.h"
#include "common/settings.h"
#include "monitor/core/attestation/attestation.h"
#include "monitor/core/calls/standard_calls.h"
#include "monitor/core/design.h"
#include "monitor/core/lifecycle/threads.h"
#include "monitor/core/lifecycle/timers.h"
#include "monitor/core/lifecycle/user_mode.h"
#include "monitor/core/memory/boundary.h"
#include "monitor/core/memory/copy.h"
#include "monitor/core/memory/mmio.h"
#include "monitor/core/memory/transfer.h"
#include "monitor/core/pool.h"
#include "monitor/core/sharing/channels.h"
#include "monitor/core/sharing/ocalls.h"
#include "monitor/core/sharing/segments.h"
#include "monitor/core/support/harts.h"
#include "monitor/core/support/log.h"

static struct sbi_result create(const u64 *argument) {
    struct span runtime = {argument[0], argument[1]}, input = {argument[2], argument[3]};
    if (!below_pool(runtime) || !below_pool(input))
        return only(SBI_INVALID_ADDRESS);
    if (runtime.size == 0 || runtime.size > RUNTIME_SIZE)
        return only(SBI_INVALID_PARAMETER);
    struct enclave *enclave = enclave_create(runtime, input, argument[4]);
    return unless_zero(enclave ? enclave->id : 0);
}

static long destroy(struct enclave *enclave) {
    if (enclave->harts)
        return SBI_INVALID_STATE;
    enclave_destroy(enclave);
    return SBI_OK;
}

static bool may_log(const struct enclave *caller, u64 kind) {
    if (kind >= RECORD_REPORT && kind <= RECORD_CPU_TIME)
        return !caller;
    return (kind >= RECORD_STDOUT && kind <= RECORD_UNKNOWN_CALL) ||
           (kind >= RECORD_MODULE && kind <= RECORD_FILE_DATA);
}

static long log_copy(const struct enclave *caller, u64 kind, struct span text) {
    u8 copy[PAGE_SIZE];
    if (text.size > sizeof copy)
        return SBI_INVALID_PARAMETER;
    if (!copy_named(in_monitor(copy), (struct named){caller, text.base}, text.size))
        return SBI_INVALID_ADDRESS;
    log_record(kind, copy, text.size);
    return SBI_OK;
}

static long log_for(const struct enclave *caller, u64 kind, struct span text, u64 process) {
    if (!may_log(caller, kind))
        return SBI_INVALID_PARAMETER;
    if (!may_use(caller, text))
        return SBI_INVALID_ADDRESS;
    if (caller && !design_hosting()->is_physical)
        return log_copy(caller, kind, text);
    if (!caller && process > 1 && process <= MAX_ENCLAVES)
        log_record_of(PROCESS_AUTHOR + process, kind, (const void *)text.base, text.size);
    else
        log_record(kind, (const void *)text.base, text.size);
    return SBI_OK;
}

static long read_input(const struct enclave *caller, const u64 *argument) {
    struct span buffer = {argument[0], argument[2]};
    if (!may_use(caller, buffer))
        return SBI_INVALID_ADDRESS;
    if (!within(argument[1], buffer.size, 0, caller->input.size))
        return SBI_INVALID_PARAMETER;
    struct named source = {NULL, caller->input.base + argument[1]};
    return copy_named((struct named){caller, buffer.base}, source, buffer.size)
               ? SBI_OK
               : SBI_INVALID_ADDRESS;
}

static long mark_code(struct enclave *caller, u64 chunk) {
    if (!design.mark_code)
        return SBI_NOT_SUPPORTED;
    if (!owns_chunk(caller, chunk))
        return SBI_INVALID_ADDRESS;
    design.mark_code(caller, chunk);
    return SBI_OK;
}

static long call_on_peer(struct enclave *caller, u64 function, const u64 *argument) {
    struct enclave *peer = enclave_find(argument[0]);
    if (argument[0] && !peer)
        return SBI_INVALID_PARAMETER;
    switch (function) {
    case CALL_CHANNEL_LISTEN: return channel_listen(caller, peer, argument[1], argument[2]);
    case CALL_CHANNEL_SEND:
        return channel_send(caller, peer, (struct span){argument[1], argument[2]});
    case CALL_CHANNEL_STOP: return channel_stop(caller, peer);
    default: return transfer(caller, peer, (struct span){argument[1], argument[2]});
    }
}

/* A caller of NULL is the host. */
static long call_of_either(struct enclave *caller, u64 function, const u64 *argument) {
    switch (function) {
    case CALL_LOG:
        return log_for(caller, argument[0], (struct span){argument[1], argument[2]}, argument[3]);
    case CALL_TRANSFER ... CALL_CHANNEL_STOP: return call_on_peer(caller, function, argument);
    default: return SBI_DENIED;
    }
}

static struct sbi_result host_call(u64 function, const u64 *argument) {
    struct enclave *enclave = enclave_find(argument[0]);
    switch (function) {
    case CALL_CREATE: return create(argument);
    case CALL_ENTER:
    case CALL_RESUME: return only(SBI_INVALID_PARAMETER); /* switch_call() found no such thread */
    case CALL_DESTROY: return only(enclave ? destroy(enclave) : SBI_INVALID_PARAMETER);
    case CALL_REPORT: return (struct sbi_result){SBI_OK, log_counters()};
    case CALL_NEXT_READY: {
        const struct thread *thread = thread_next_ready();
        return (struct sbi_result){SBI_OK,
                                   thread ? (u64)thread->enclave->id << 16 | thread->number : 0};
    }
    case CALL_ATTEST:
        return only(enclave ? attest(enclave, argument[1], argument[2]) : SBI_INVALID_PARAMETER);
    case CALL_ALLOCATE: return allocate_for_host();
    case CALL_RESIZE_POOL: return only(resize_pool(argument[0]));
    case CALL_GIVE_DEVICE:
        return only(enclave ? give_device(enclave, (struct span){argument[1], argument[2]})
                            : SBI_INVALID_PARAMETER);
    case CALL_SET_KEY: return only(enclave ? set_key(enclave, argument[1]) : SBI_INVALID_PARAMETER);
    case CALL_GIVE_BUFFER:
        return only(enclave
                        ? give_buffer(enclave, (struct span){argument[1], argument[2]}, argument[3])
                        : SBI_INVALID_PARAMETER);
    case CALL_NOTIFY: return only(enclave ? ocalls_notify(enclave) : SBI_INVALID_PARAMETER);
    case CALL_LOG_FOR:
        return only(enclave
                        ? ocalls_log(enclave, argument[1], (struct span){argument[2], argument[3]})
                        : SBI_INVALID_PARAMETER);
    default: return only(call_of_either(NULL, function, argument));
    }
}

static struct sbi_result enclave_call(struct enclave *caller, u64 function, const u64 *argument) {
    switch (function) {
    case CALL_ALLOCATE: return unless_zero(design.grant(caller));
    case CALL_MARK_CODE: return only(mark_code(caller, chunk_at(argument[0])));
    case CALL_START_THREAD: {
        const struct thread *thread = thread_start(argument[0], argument[1]);
        return unless_zero(thread ? thread->number : 0);
    }
    case CALL_INTERRUPT:
        if (argument[0] >= caller->thread_count)
            return only(SBI_INVALID_PARAMETER);
        thread_interrupt(caller->threads[argument[0]]);
        return only(SBI_OK);
    case CALL_RANDOM: return (struct sbi_result){SBI_OK, draw_secret_word()};
    case CALL_RUN_TIME:
        if (argument[0] >= caller->thread_count)
            return only(SBI_INVALID_PARAMETER);
        return (struct sbi_result){SBI_OK, run_time_of(caller->threads[argument[0]])};
    case CALL_FENCE: threads_fence(); return only(SBI_OK);
    case CALL_MEASURE: return only(measure_launch(caller, argument[0]));
    case CALL_BUFFER: {
        struct span buffer = argument[0] ? caller->marshalling : caller->buffer;
        return packed_buffer(buffer.base, buffer.size);
    }
    case CALL_OFFERS: return (struct sbi_result){SBI_OK, offers_to(caller)};
    case CALL_SEGMENT_CREATE ... CALL_SEGMENT_DESTROY:
        return segment_call(caller, function, argument);
    default: return only(call_of_either(caller, function, argument));
    }
}

static struct thread *thread_to_run(u64 function, const u64 *argument) {
    struct enclave *enclave = enclave_find(argument[0]);
    if (enclave && function == CALL_ENTER && enclave->state == ENCLAVE_FRESH)
        return &enclave->first_thread;
    if (!enclave || function != CALL_RESUME || enclave->state != ENCLAVE_RUNNING ||
        argument[1] >= enclave->thread_count)
        return NULL;
    struct thread *thread = enclave->threads[argument[1]];
    return thread->state == THREAD_RUNNING ? NULL : thread;
}

/* A call that switches domain answers first, since the frame is then another domain's. */
static bool switch_call(const struct enclave *caller, u64 function, struct frame *frame) {
    struct thread *thread = caller ? NULL : thread_to_run(function, frame->a);
    if (thread) {
        answer(frame, only(SBI_OK));
        thread_enter(thread);
    } else if (caller && function == CALL_PAUSE) {
        answer(frame, only(SBI_OK));
        thread_stop(STOP_PAUSED);
    } else if (caller && function == CALL_OCALL && settings.runtime.ocalls) {
        answer(frame, only(SBI_OK));
        thread_stop(STOP_ASKING);
    } else if (caller && function == CALL_WAIT) {
        answer(frame, only(SBI_OK));
        thread_wait();
    } else if (caller && function == CALL_EXIT) {
        enclave_exit(frame->a[0]);
    } else {
        return false;
    }
    return true;
}

/* These concern the caller alone, and so go without the monitor's lock. */
static bool private_call(const struct thread *thread, u64 function, struct frame *frame) {
    bool user_mode = thread->enclave->user_mode;
    if (function == CALL_RETURN && thread->upcall.frame) {
        *frame = *(const struct frame *)thread->upcall.frame;
    } else if (user_mode && function >= CALL_MAP && function <= CALL_SWITCH_SPACE) {
        answer(frame, user_mode_call(function, frame->a));
    } else if (function == CALL_READ_INPUT) {
        answer(frame, only(read_input(thread->enclave, frame->a)));
    } else if (function == CALL_SET_TIMER) {
        timer_set_for_thread(frame->a[0]);
        answer(frame, only(SBI_OK));
    } else {
        return false;
    }
    return true;
}

void serve_call(void) {
    struct hart *hart = this_hart();
    struct enclave *caller = hart->enclave;
    struct frame *frame = &hart->frame;
    u64 extension = frame->a[7], function = frame->a[6];
    if (extension != SBI_ENCLAVE) {
        answer(frame,
               caller ? only(SBI_NOT_SUPPORTED) : standard_call(extension, function, frame->a));
    } else if (!caller || !private_call(hart->thread, function, frame)) {
        monitor_lock();
        if (!switch_call(caller, function, frame))
            answer(frame, caller ? enclave_call(caller, function, frame->a)
                                 : host_call(function, frame->a));
        monitor_unlock();
    }
}

void monitor_ecall(void) {
    REACH_METADATA(true);
    this_hart()->frame.pc += 4;
    design_hosting()->call();
    deliver_pending();
}

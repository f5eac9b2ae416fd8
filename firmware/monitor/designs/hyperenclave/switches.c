/* SGX's ways in and out. Only the party that entered a thread may go on with it, until it has
 * returned from its ECALL. */
#include "monitor/core/calls/calls.h"
#include "monitor/core/lifecycle/threads.h"
#include "monitor/core/support/harts.h"
#include "monitor/core/support/log.h"
#include "monitor/designs/hyperenclave/hyperenclave.h"

COUNTER(ecalls, "hyperenclave.ecalls");
COUNTER(ocalls, "hyperenclave.ocalls");
COUNTER(exceptions, "hyperenclave.exception_exits");

static struct thread *thread_named(u64 function, const u64 *argument) {
    struct enclave *enclave = enclave_find(argument[0]);
    if (!enclave || !secs_of(enclave)->initialised)
        return NULL;
    if (function == CALL_ENTER)
        return enclave->state == ENCLAVE_FRESH ? &enclave->first_thread : NULL;
    return enclave->state != ENCLAVE_EXITED && argument[1] < enclave->thread_count
               ? enclave->threads[argument[1]]
               : NULL;
}

/* Resuming after an exception runs the instruction again, as in SGX. */
static bool may_enter(const struct thread *thread, u64 function, bool for_application) {
    const struct tcs *tcs = tcs_of(thread);
    if (thread->state == THREAD_RUNNING ||
        (tcs->stop != EDGE_RETURNED && tcs->for_application != for_application))
        return false;
    return tcs->stop == EDGE_EXCEPTION || (function == EDGE_EENTER) == (tcs->stop != EDGE_NO_STOP);
}

void enter_thread(u64 function, bool for_application) {
    struct frame *frame = &this_hart()->frame;
    monitor_lock();
    struct thread *thread = thread_named(function, frame->a);
    if (!thread || !may_enter(thread, function, for_application)) {
        answer(frame, only(thread ? SBI_INVALID_STATE : SBI_INVALID_PARAMETER));
        return monitor_unlock();
    }
    struct tcs *tcs = tcs_of(thread);
    ecalls.value += tcs->stop == EDGE_RETURNED;
    bool handles = tcs->stop == EDGE_EXCEPTION && function == EDGE_EENTER;
    if (tcs->stop && tcs->stop != EDGE_EXCEPTION)
        answer(&thread->context.frame, (struct sbi_result){SBI_OK, frame->pc});
    tcs->stop = EDGE_NO_STOP;
    tcs->for_application = for_application;
    tcs->in_first_phase |= handles;
    answer(frame, only(SBI_OK));
    thread_enter(thread);
    monitor_unlock();
    if (handles)
        monitor_user_trap(tcs->exception);
}

static void leave_for(enum edge_stop stop) {
    monitor_lock();
    tcs_of(this_hart()->thread)->stop = stop == EDGE_HANDLED ? EDGE_NO_STOP : stop;
    ocalls.value += stop == EDGE_OCALL || stop == EDGE_SERVICE;
    exceptions.value += stop == EDGE_EXCEPTION;
    // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): STOP_ASKING, and what for
    thread_stop((enum stop)stop);
    monitor_unlock();
}

void eexit(u64 stop, u64 target) {
    struct hart *hart = this_hart();
    if (stop != EDGE_RETURNED && stop != EDGE_OCALL && stop != EDGE_SERVICE) {
        answer(&hart->frame, only(SBI_INVALID_PARAMETER));
    } else if (target && target != hart->host.frame.pc) {
        log_failure("the monitor ended it for an exit to 0x%lx, having been entered from 0x%lx",
                    target, hart->host.frame.pc - 4);
        enclave_exit(EXIT_KILLED);
    } else {
        leave_for(stop);
    }
}

/* The host learns that there was one, and nothing about it. */
void exit_for_exception(struct fault fault) {
    struct thread *thread = this_hart()->thread;
    struct frame *frame = &this_hart()->frame;
    u64 enclave = thread->enclave->id, number = thread->number;
    tcs_of(thread)->exception = fault;
    leave_for(EDGE_EXCEPTION);
    if (has_delegated && frame->a[1] == EDGE_EXCEPTION) {
        frame->pc -= 4;
        frame->a[0] = enclave;
        frame->a[1] = number;
        context_pass_on((struct fault){CAUSE_ILLEGAL_INSTRUCTION, 0});
    }
}

/* At the runtime's return to the program, which it makes again once it is resumed. */
void end_first_phase(void) {
    this_hart()->frame.pc -= 4;
    tcs_of(this_hart()->thread)->in_first_phase = false;
    leave_for(EDGE_HANDLED);
}

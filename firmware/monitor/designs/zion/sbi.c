/* A guest's calls of standard SBI. The hypervisor serves those that Linux needs, but for fences,
 * and learns only the arguments that it must. */
#include "common/sbi_base.h"
#include "monitor/core/calls/calls.h"
#include "monitor/core/lifecycle/threads.h"
#include "monitor/core/support/harts.h"
#include "monitor/designs/zion/zion.h"

enum { LAST_FENCE = 2 };

static bool is_offered(u64 extension) {
    return extension == SBI_TIMER || extension == SBI_IPI || extension == SBI_FENCE ||
           extension == SBI_HARTS || extension == SBI_RESET;
}

/* Where a vCPU begins is not for the host to choose. They start in order, and never stop. */
static long start_vcpu(u64 number, u64 pc, u64 argument) {
    monitor_lock();
    u64 next = this_hart()->enclave->thread_count;
    struct thread *thread = number == next ? thread_start(pc, number) : NULL;
    if (thread) {
        thread->context.frame.a[1] = argument;
        vcpu_begin(thread, 0);
    }
    monitor_unlock();
    return thread ? SBI_OK : number < next ? SBI_ALREADY_AVAILABLE : SBI_INVALID_PARAMETER;
}

/* The host could say that it had stopped the other vCPUs, and leave them their stale entries. */
static void fence_every_vcpu(void) {
    monitor_lock();
    threads_fence();
    monitor_unlock();
}

static bool has_second_argument(u64 extension) {
    return extension == SBI_IPI || extension == SBI_RESET;
}

void serve_standard_call(void) {
    struct frame *frame = &this_hart()->frame;
    u64 extension = frame->a[7], function = frame->a[6];
    frame->pc += 4;
    if (extension == SBI_BASE)
        return answer(frame, base_call(function, frame->a[0], is_offered(frame->a[0])));
    if (!is_offered(extension) || function > (extension == SBI_FENCE ? LAST_FENCE : 0))
        return answer(frame, only(SBI_NOT_SUPPORTED));
    if (extension == SBI_FENCE) {
        fence_every_vcpu();
        return answer(frame, only(SBI_OK));
    }
    long error = extension == SBI_HARTS ? start_vcpu(frame->a[0], frame->a[1], frame->a[2]) : 0;
    if (error)
        return answer(frame, only(error));
    ask_host((struct shared_vcpu){.need = NEEDS_CALL,
                                  .extension = extension,
                                  .function = function,
                                  .value = frame->a[0],
                                  .second = has_second_argument(extension) ? frame->a[1] : 0});
}

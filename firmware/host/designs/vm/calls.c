/* The calls of a normal guest's runtime. abi.h describes them. */
#include <stdarg.h>

#include "common/paging/user_port.h"
#include "common/sbi_base.h"
#include "common/settings.h"
#include "host/builtin/kernel/enclaves.h"
#include "host/builtin/kernel/harts.h"
#include "host/designs/vm/normal.h"
#include "teesim/marks.h"

#define EXIT_KILLED 139 /* as by SIGSEGV */
enum { REMOTE_FENCE_CODE = 0, REMOTE_FENCE_GUEST = 6 };

static u64 running_harts(const struct normal_guest *guest) {
    return __atomic_load_n(&guest->harts, __ATOMIC_SEQ_CST);
}

u64 normal_exit(struct normal_guest *guest, u64 code) {
    mark_phase(guest->id, PHASE_DESTROY);
    host_lock();
    if (!__atomic_exchange_n(&guest->exited, true, __ATOMIC_SEQ_CST))
        monitor_call(GUESTS_LOG, guest->id, RECORD_EXIT, (u64)&code, sizeof code);
    host_unlock();
    if (guest->vcpu_count > 1)
        sbi_call(SBI_IPI, 0, (u64[5]){running_harts(guest)});
    return STOP_EXITED;
}

u64 normal_kill(struct normal_guest *guest, const char *pattern, ...) {
    char text[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, pattern);
    monitor_call(GUESTS_LOG, guest->id, RECORD_FAILURE, (u64)text,
                 format(text, pattern, arguments));
    va_end(arguments);
    return normal_exit(guest, EXIT_KILLED);
}

static long log_for(struct normal_guest *guest, u64 kind, u64 address, u64 size) {
    u8 copy[PAGE_SIZE];
    if (size > sizeof copy || !kind || (kind > RECORD_UNKNOWN_CALL && kind < RECORD_MODULE))
        return SBI_INVALID_PARAMETER;
    if (!normal_copy(guest, (struct guest_address){0, (u64)copy},
                     (struct guest_address){guest->root, address}, size))
        return SBI_INVALID_ADDRESS;
    return monitor_call(GUESTS_LOG, guest->id, kind, (u64)copy, size).error;
}

static long read_input(struct normal_guest *guest, u64 address, u64 offset, u64 size) {
    if (!within(offset, size, 0, guest->program.input_size))
        return SBI_INVALID_PARAMETER;
    return normal_copy(guest, (struct guest_address){guest->root, address},
                       (struct guest_address){0, guest->program.input + offset}, size)
               ? SBI_OK
               : SBI_INVALID_ADDRESS;
}

static u64 allocate(struct normal_guest *guest) {
    u64 chunk = __atomic_fetch_add(&guest->next_chunk, settings.memory.chunk, __ATOMIC_RELAXED);
    return chunk - GUEST_RAM < settings.memory.region ? chunk : 0;
}

static u64 start_thread(struct normal_guest *guest, u64 pc, u64 argument) {
    host_lock();
    u64 thread = guest->vcpu_count;
    bool may = !guest->exited && thread < settings.harts;
    struct vcpu *added = may ? vcpu_add(guest, pc, csr_read(vsatp)) : NULL;
    if (added) {
        added->context.frame.a[0] = argument;
        thread_announce(guest->id, thread);
        harts_call(tasks_ready());
    }
    host_unlock();
    return added ? thread : 0;
}

static void fence(struct normal_guest *guest) {
    for (u64 hart = 0; hart < MAX_HARTS; hart++)
        __atomic_store_n(&guest->last_on[hart], NULL, __ATOMIC_RELAXED);
    fence_all();
    sbi_call(SBI_FENCE, REMOTE_FENCE_GUEST, (u64[5]){running_harts(guest)});
    sbi_call(SBI_FENCE, REMOTE_FENCE_CODE, (u64[5]){running_harts(guest)});
}

static struct sbi_result lacks_segments(const struct normal_guest *guest) {
    static const char why[] = "normal guests share no memory; set comm.mechanism=copy";
    monitor_call(GUESTS_LOG, guest->id, RECORD_UNSUPPORTED, (u64)why, sizeof why - 1);
    return only(SBI_NOT_SUPPORTED);
}

static struct sbi_result run_time_of(const struct normal_guest *guest, u64 thread) {
    if (thread >= guest->vcpu_count)
        return only(SBI_INVALID_PARAMETER);
    long ticks = __atomic_load_n(&guest->vcpus[thread]->run_time, __ATOMIC_RELAXED);
    return (struct sbi_result){SBI_OK, ticks + (ticks < 0 ? csr_read(time) : 0)};
}

/* Those calls that only give an answer. */
static struct sbi_result serve(struct normal_guest *guest, struct vcpu *vcpu, u64 call,
                               const u64 *a) {
    switch (call) {
    case CALL_LOG: return only(log_for(guest, a[0], a[1], a[2]));
    case CALL_ALLOCATE: return unless_zero(allocate(guest));
    case CALL_READ_INPUT: return only(read_input(guest, a[0], a[1], a[2]));
    case CALL_START_THREAD: return unless_zero(start_thread(guest, a[0], a[1]));
    case CALL_INTERRUPT:
        if (a[0] >= guest->vcpu_count)
            return only(SBI_INVALID_PARAMETER);
        normal_interrupt(guest, a[0]);
        return only(SBI_OK);
    case CALL_SET_TIMER: vcpu->timer = a[0]; return only(SBI_OK);
    case CALL_RUN_TIME: return run_time_of(guest, a[0]);
    case CALL_FENCE: fence(guest); return only(SBI_OK);
    case CALL_PAUSE:
    case CALL_WAIT: return only(SBI_OK);
    case CALL_CHANNEL_LISTEN:
    case CALL_CHANNEL_SEND: return only(normal_channel_call(guest, call, a));
    case CALL_OFFERS: return unless_zero(OFFERS_VIRTIO);
    case CALL_SEGMENT_CREATE: return lacks_segments(guest);
    default: return only(SBI_NOT_SUPPORTED);
    }
}

u64 normal_call(struct normal_guest *guest, struct vcpu *vcpu) {
    struct frame *frame = &vcpu->context.frame;
    u64 call = frame->a[7] == SBI_ENCLAVE ? frame->a[6] : ~0UL;
    if (call == CALL_EXIT)
        return normal_exit(guest, frame->a[0]);
    struct sbi_result result = frame->a[7] == SBI_BASE ? base_call(frame->a[6], frame->a[0], false)
                                                       : serve(guest, vcpu, call, frame->a);
    frame->pc += 4;
    frame->a[0] = result.error;
    frame->a[1] = result.value;
    if (call != CALL_WAIT)
        return call == CALL_PAUSE ? STOP_PAUSED : STAYS;
    bool raised = guest_take_interrupt();
    vcpu->waiting = !vcpu_take_interrupt(vcpu) && !raised;
    return vcpu->waiting ? min(vcpu->timer, NEVER >> STOP_BITS) << STOP_BITS | STOP_WAITING : STAYS;
}

/* This design's calls, and those of the core's that differ here. */
#include "monitor/core/calls/calls.h"

#include "common/linux.h"
#include "monitor/core/lifecycle/threads.h"
#include "monitor/core/pool.h"
#include "monitor/core/support/harts.h"
#include "monitor/core/support/log.h"
#include "monitor/designs/hyperenclave/hyperenclave.h"

bool has_delegated;

static long call_on(struct enclave *enclave, u64 function, const u64 *argument) {
    return function == HYPER_EADD
               ? eadd(enclave, argument[1], (struct span){argument[2], argument[3]}, argument[4])
               : einit(enclave, (struct span){argument[1], argument[2]});
}

static struct sbi_result manage(u64 function, const u64 *argument) {
    monitor_lock();
    struct enclave *enclave = enclave_find(argument[0]);
    struct sbi_result result = function == HYPER_ECREATE ? ecreate(argument)
                               : enclave ? only(call_on(enclave, function, argument))
                                         : only(SBI_INVALID_PARAMETER);
    monitor_unlock();
    return result;
}

static void host_call(struct frame *frame, u64 function) {
    if (function == CALL_ENTER || function == EDGE_ERESUME || function == EDGE_EENTER)
        enter_thread(function, false);
    else if (function == HYPER_DELEGATE)
        has_delegated = true, answer(frame, only(SBI_OK));
    else if (function == CALL_FINISH && has_delegated)
        log_counters(), log_and_power_off(0);
    else if (function >= HYPER_ECREATE && function <= HYPER_EINIT)
        answer(frame, manage(function, frame->a));
    else if (function == CALL_CREATE)
        answer(frame, only(SBI_NOT_SUPPORTED));
    else
        serve_call();
}

/* No other thread may enter the space, or map a page there, before it has the monitor. */
static u64 new_space_with_monitor(struct enclave *caller) {
    enclave_lock(caller);
    u64 space = sv39_new_space(&caller->tables);
    if (space)
        map_monitor(caller, space);
    enclave_unlock(caller);
    return space;
}

static void enclave_call(struct enclave *caller, struct frame *frame, u64 function) {
    bool maps_monitor = secs_of(caller)->mode == MODE_HU;
    if (function == CALL_RETURN && tcs_of(this_hart()->thread)->in_first_phase) {
        end_first_phase();
    } else if (function == EDGE_EEXIT) {
        eexit(frame->a[0], frame->a[1]);
    } else if (function == CALL_OCALL) {
        eexit(EDGE_SERVICE, 0);
    } else if (function == EDGE_EGETKEY) {
        answer(frame, egetkey(caller, frame->a[0]));
    } else if (function == HYPER_BUFFER) {
        answer(frame, packed_buffer(caller->marshalling.base, caller->marshalling.size));
    } else if (maps_monitor && function == CALL_UNMAP && is_monitors_page(frame->a[0])) {
        answer(frame, only(SBI_INVALID_ADDRESS));
    } else if (maps_monitor && function == CALL_NEW_SPACE) {
        answer(frame, unless_zero(new_space_with_monitor(caller)));
    } else {
        serve_call();
    }
}

/* The host keeps its TPM, as it does its other devices. */
static long pass_to_tpm(u64 command, u64 address, u64 pcr) {
    return below_pool((struct span){address, sizeof(union tpm_message)})
               ? tpm_call(command, (union tpm_message *)address, min(pcr, PCRS))
               : SBI_INVALID_ADDRESS;
}

void serve_supervisor_call(void) {
    struct enclave *caller = this_hart()->enclave;
    struct frame *frame = &this_hart()->frame;
    u64 extension = frame->a[7], function = frame->a[6];
    if (extension == SBI_FENCE || (extension == SBI_ENCLAVE && function == CALL_FENCE))
        note_remote_fence();
    if (extension == SBI_TPM && !caller)
        answer(frame, only(pass_to_tpm(function, frame->a[0], frame->a[1])));
    else if (extension != SBI_ENCLAVE)
        serve_call();
    else
        caller ? enclave_call(caller, frame, function) : host_call(frame, function);
}

/* A process is known by its page tables, since its ASID may change. */
static bool is_driver(void) {
    static u64 drivers_root;
    u64 root = root_in(csr_read(vsatp)), known = __atomic_load_n(&drivers_root, __ATOMIC_RELAXED);
    if (!known && __atomic_compare_exchange_n(&drivers_root, &known, root | 1, false,
                                              __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        return true;
    return known == (root | 1);
}

/* It may come from user mode, past a supervisor that would have to be asked for anything else. */
void serve_program_call(void) {
    struct enclave *caller = this_hart()->enclave;
    struct frame *frame = &this_hart()->frame;
    u64 function = frame->a[6];
    if (caller && (function == EDGE_EEXIT || function == EDGE_EGETKEY))
        enclave_call(caller, frame, function);
    else if (!caller && has_delegated && is_driver())
        host_call(frame, function);
    else if (!caller && (function == EDGE_EENTER || function == EDGE_ERESUME))
        enter_thread(function, true);
    else
        answer(frame, only(SBI_DENIED));
}

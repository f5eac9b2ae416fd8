/* Enclaves that the monitor creates, runs and connects by its common calls. */
#include "common/settings.h"
#include "host/builtin/design.h"
#include "host/builtin/kernel/enclaves.h"
#include "host/builtin/kernel/harts.h"
#include "host/builtin/kernel/ocalls.h"
#include "host/builtin/kernel/process.h"

struct sbi_result plain_create(struct host_program program, bool user_mode) {
    struct sbi_result made = monitor_call(CALL_CREATE, program.runtime, program.runtime_size,
                                          program.input, program.input_size, user_mode);
    if (!made.error && settings.runtime.ocalls && !ocalls_add(made.value))
        made.error = SBI_FAILED;
    return made;
}

static u64 run(struct task *thread, u64 hart, u64 alarm, u64 slice_end) {
    hart_set_timer(hart, alarm);
    u64 call = thread->started ? CALL_RESUME : CALL_ENTER;
    thread->started = true;
    struct sbi_result stop = monitor_call(call, thread->enclave, thread->thread);
    while (!stop.error && stop.value == STOP_ASKING) {
        ocalls_answer(thread->enclave);
        if (csr_read(time) >= min(alarm, slice_end))
            return STOP_PAUSED;
        stop = monitor_call(CALL_RESUME, thread->enclave, thread->thread);
    }
    return stop.error ? STOP_EXITED : stop.value;
}

void plain_destroy(u64 id) { monitor_call(CALL_DESTROY, id); }

long plain_channel(struct process *client, enum call call, u64 address, u64 size) {
    if (settings.runtime.ocalls)
        return ocalls_channel(client, call, address, size);
    struct inbox *inbox = call == CALL_CHANNEL_LISTEN ? (struct inbox *)address : NULL;
    long error = monitor_call(call, client->task.enclave, address, size).error;
    if (error && inbox && enclave_has_ended(client->task.enclave)) {
        *inbox = (struct inbox){0}; /* it came too late, and will hear nothing */
        return SBI_OK;
    }
    if (!error && call != CALL_CHANNEL_SEND)
        __atomic_store_n(&client->inbox, inbox, __ATOMIC_RELEASE);
    return error;
}

const struct host_design plain_design = {
    .create = plain_create,
    .run = run,
    .destroy = plain_destroy,
    .channel = plain_channel,
};

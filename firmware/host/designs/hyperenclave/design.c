/* The host as HyperEnclave's primary OS, and what it does for a client, which makes ECALLs. */
#include "common/settings.h"
#include "host/builtin/kernel/enclaves.h"
#include "host/builtin/kernel/harts.h"
#include "host/builtin/kernel/ocalls.h"
#include "host/builtin/kernel/process.h"
#include "host/designs/hyperenclave/applications.h"

static bool probe(u64 device_tree) {
    if (settings.hyperenclave.mode == HYPERENCLAVE_MODE_IGNORED)
        return false;
    launch_monitor(device_tree);
    return true;
}

static struct sbi_result create(struct host_program program, bool user_mode) {
    enum enclave_mode for_user = mode_for(0) == MODE_HU ? MODE_HU : MODE_GU;
    return application_create(program, user_mode ? for_user : MODE_P);
}

static struct sbi_result create_in_turn(u64 turn) {
    return application_create(host_program(turn), mode_for(turn));
}

static u64 run(struct task *thread, u64 hart, u64 alarm, u64 slice_end) {
    hart_set_timer(hart, alarm);
    return application_run(application_of(thread->enclave), thread->thread, slice_end);
}

static struct mapping marshalling_of(const struct process *process) {
    if (!process->task.enclave)
        return (struct mapping){};
    return (struct mapping){(u64)application_of(process->task.enclave)->buffer,
                            settings.hyperenclave.buffer};
}

/* For a stop of its enclave's first thread that is not the client's business. */
static struct sbi_result forward(struct process *process, struct sbi_result stop) {
    u64 enclave = process->task.enclave;
    process->yields = stop.error || (u8)stop.value == STOP_WAITING;
    if (!enclave)
        return only(SBI_NOT_SUPPORTED);
    if (stop.error == EDGE_NOT_NOW)
        return (struct sbi_result){SBI_OK, EDGE_EENTER};
    if (!stop.error && stop.value != STOP_EXITED)
        return (struct sbi_result){SBI_OK, application_attend(application_of(enclave), stop.value)};
    host_lock();
    thread_announce(enclave, 0);
    host_unlock();
    return only(SBI_FAILED);
}

static struct sbi_result serve_process(struct process *process, u64 call, const u64 *argument) {
    switch (call) {
    case HYPER_BUFFER:
        return packed_buffer(marshalling_of(process).frame, marshalling_of(process).size);
    case EDGE_FORWARD: return forward(process, (struct sbi_result){(long)argument[0], argument[1]});
    default: return only(SBI_DENIED);
    }
}

HOST_DESIGN(hyperenclave_host) = {
    .probe = probe,
    .create = create,
    .create_in_turn = create_in_turn,
    .run = run,
    .destroy = plain_destroy,
    .channel = ocalls_channel,
    .add_client = ocalls_add_client,
    .client_memory = marshalling_of,
    .process_call = serve_process,
};

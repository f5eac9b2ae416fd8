/* The host as the OS whose applications hold SERVAS's enclaves. */
#include "common/settings.h"
#include "host/builtin/kernel/harts.h"
#include "host/builtin/kernel/tasks.h"
#include "host/designs/servas/processes.h"

static bool probe(u64) { return settings.runtime.port == RUNTIME_PORT_HOSTED; }

static struct sbi_result create(struct host_program program, bool) {
    struct sbi_result made =
        host_app_create(program.runtime, program.runtime_size, program.input, program.input_size);
    if (!made.error)
        harts_forget(host_app_of(made.value));
    return made;
}

static u64 run(struct task *thread, u64 hart, u64 alarm, u64) {
    hart_set_timer(hart, alarm);
    return host_app_run(host_app_of(thread->enclave), hart, thread->thread);
}

static void give_buffer(u64 id, u64 address, u64 size) {
    host_app_of(id)->buffer = address;
    host_app_of(id)->buffer_size = size;
}

HOST_DESIGN(servas_host) = {
    .probe = probe,
    .create = create,
    .run = run,
    .destroy = host_app_destroy,
    .give_buffer = give_buffer,
    .enter_process = hart_leaves_host_app,
    .channel = plain_channel,
};

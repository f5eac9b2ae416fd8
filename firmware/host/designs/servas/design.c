/* The host as the OS whose applications hold SERVAS's enclaves. */
#include "common/settings.h"
#include "host/builtin/kernel/harts.h"
#include "host/builtin/kernel/tasks.h"
#include "host/designs/servas/host_apps.h"

static bool probe(u64) {
    if (settings.runtime.port != RUNTIME_PORT_HOSTED)
        return false;
    host_apps_init();
    return true;
}

static struct sbi_result create(struct host_program program, bool user_mode) {
    struct sbi_result made = plain_create(program, user_mode);
    if (!made.error)
        host_app_add(made.value, program);
    return made;
}

static u64 run(struct task *thread, u64 hart, u64 alarm, u64) {
    hart_set_timer(hart, alarm);
    return host_app_run(host_app_of(thread->enclave), hart, thread->thread);
}

static void destroy(u64 id) {
    swap_end(host_app_of(id));
    plain_destroy(id);
}

static void give_buffer(u64 id, u64 address, u64 size) {
    host_app_of(id)->buffer = address;
    host_app_of(id)->buffer_size = size;
}

HOST_DESIGN(servas_host) = {
    .probe = probe,
    .create = create,
    .run = run,
    .destroy = destroy,
    .give_buffer = give_buffer,
    .enter_process = hart_leaves_host_app,
    .channel = plain_channel,
};

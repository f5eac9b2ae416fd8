#include <sys/eventfd.h>

#include "teesim/edge_linux.h"

#include "host/designs/hyperenclave/linux/applications.h"

#include "host/designs/hyperenclave/creation.h"

#define MOST_UNHEARD_EXITS 64

static struct application applications[MAX_ENCLAVES + 1];

struct sbi_result design_create(u64 turn) {
    struct program program = program_for("table", turn);
    struct marshalling *buffer = shared_memory(settings.hyperenclave.buffer);
    if (!buffer) {
        log_failure("the host has room for only %lu marshalling buffers; lower enclaves or "
                    "hyperenclave.buffer",
                    turn);
        return (struct sbi_result){SBI_FAILED, 0};
    }
    struct application application = {.buffer = memset(buffer, 0, sizeof *buffer)};
    open_streams(&application, turn);
    open_folder(&application, turn);
    if (!turn)
        edge_take_exceptions();
    struct sbi_result made = call(HYPER_ECREATE, program.input, program.input_size, mode_for(turn));
    if (made.error)
        return made;
    application.id = made.value;
    for (u64 thread = 0; thread < MAX_HARTS; thread++)
        application.next[thread] = thread ? EDGE_ERESUME : CALL_ENTER;
    applications[made.value] = application;
    made.error =
        add_and_initialise(call_with, made.value, program.runtime, program.runtime_size, buffer);
    return made;
}

void design_connect(u64 enclave, u16 port) {
    (port ? open_network : await_caller)(&applications[enclave]);
}

/* The enclave is not trusted either. */
static void serve_ocall(struct application *application) {
    volatile struct ocall_buffer *ocall = &application->buffer->ocall;
    u64 function = ocall->function;
    if (function <= SERVICE_READ_INPUT) {
        ocall->answer = serve_stream(application, function, ocall->argument, ocall->size);
        return;
    }
    long result = (function < SERVICE_SOCKET ? serve_file : serve_socket)(
        application, function, ocall->argument, ocall->size);
    ocall->answer = result < 0 ? -errno : result;
}

void attend(struct application *application, u64 thread, u64 stop) {
    if (stop == EDGE_SERVICE)
        serve_ocall(application);
    application->next[thread] = stop == EDGE_SERVICE ? EDGE_EENTER : EDGE_ERESUME;
}

/* An enclave that is too busy to wait would otherwise starve the sockets that it thinks idle. */
static void keep_informed(struct application *application, u64 stop) {
    bool is_due = stop == STOP_PAUSED ||
                  (stop == EDGE_SERVICE && ++application->unheard_exits >= MOST_UNHEARD_EXITS);
    if (is_due && post_events(application, &(struct timespec){}))
        call(CALL_NOTIFY, application->id);
}

struct sbi_result design_resume(u64 enclave, u64 thread, bool) {
    struct application *application = &applications[enclave];
    while (thread || !application->is_called) {
        struct sbi_result stop = call(application->next[thread], enclave, thread);
        if (stop.error)
            return stop;
        attend(application, thread, stop.value);
        if (!thread && application->network)
            keep_informed(application, stop.value);
        if ((u8)stop.value != STOP_ASKING)
            return stop;
        if (stop.value == EDGE_RETURNED || stop.value == EDGE_OCALL) {
            if (thread || stop.value == EDGE_OCALL) {
                log_failure("enclave %lu made an edge call outside an ECALL of its first thread",
                            enclave);
                finish();
            }
            application->is_called = true;
        }
    }
    return serve_caller(application);
}

bool design_wait(u64 enclave, u64 thread, const struct timespec *patience) {
    if (thread || !applications[enclave].network)
        return false;
    post_events(&applications[enclave], patience);
    return true;
}

void design_wake(u64 enclave, u64 thread) {
    if (!thread && applications[enclave].network)
        eventfd_write(applications[enclave].doorbell, 1);
}

void design_destroy(u64 enclave) {
    close_handles(&applications[enclave]);
    close_streams(&applications[enclave]);
    dismiss_caller(&applications[enclave]);
    call(CALL_DESTROY, enclave);
}

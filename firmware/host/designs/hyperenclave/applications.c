#include "host/designs/hyperenclave/applications.h"
#include "common/riscv.h"
#include "common/settings.h"
#include "host/builtin/kernel/memory.h"
#include "host/builtin/kernel/ocalls.h"

#define UNTIL_WOKEN (NEVER << STOP_BITS | STOP_WAITING)

static struct application applications[MAX_ENCLAVES + 1] __attribute__((section(".bss.uncleared")));

struct application *application_of(u64 enclave) { return &applications[enclave]; }

static void *new_buffer(void) {
    u64 size = settings.hyperenclave.buffer, address = memory_claim_small(size);
    if (!address) {
        host_fail("the host has no room for %lu KiB more; lower enclaves or hyperenclave.buffer",
                  size >> 10);
        host_finish();
    }
    return (void *)address;
}

static struct sbi_result by_ecall(u64 function, const u64 arguments[5]) {
    return sbi_call(SBI_ENCLAVE, function, arguments);
}

struct sbi_result application_create(struct host_program program, enum enclave_mode mode) {
    struct sbi_result made = monitor_call(HYPER_ECREATE, program.input, program.input_size, mode);
    if (made.error)
        return made;
    struct application *application = application_of(made.value);
    *application =
        (struct application){.id = made.value, .program = program, .buffer = new_buffer()};
    ocalls_attach(made.value, &application->buffer->ocall);
    for (u64 thread = 0; thread < MAX_HARTS; thread++)
        application->next[thread] = EDGE_ERESUME;
    made.error = add_and_initialise(by_ecall, made.value, program.runtime, program.runtime_size,
                                    application->buffer);
    return made;
}

/* The enclave is not trusted either. */
static void serve_ocall(const struct application *application) {
    volatile struct ocall_buffer *ocall = &application->buffer->ocall;
    u64 offset = ocall->argument, size = ocall->size;
    if (ocall->function != SERVICE_READ_INPUT)
        return ocalls_answer(application->id);
    bool fits = size <= OCALL_BYTES && within(offset, size, 0, application->program.input_size);
    if (fits)
        memcpy(application->buffer->ocall.bytes, (const u8 *)application->program.input + offset,
               size);
    ocall->answer = fits ? SBI_OK : SBI_INVALID_PARAMETER;
}

enum edge_function application_attend(struct application *application, u64 stop) {
    if (stop == EDGE_SERVICE)
        serve_ocall(application);
    return stop == EDGE_SERVICE || stop == EDGE_EXCEPTION ? EDGE_EENTER : EDGE_ERESUME;
}

/* A thread that waits for an ECALL, or is in one, sleeps here until its client says that it has
 * ended. */
u64 application_run(struct application *application, u64 thread, u64 until) {
    u32 *next = &application->next[thread];
    do {
        struct sbi_result stop = monitor_call(*next, application->id, thread);
        if (stop.error)
            return stop.error == EDGE_NOT_NOW ? UNTIL_WOKEN : STOP_EXITED;
        *next = application_attend(application, stop.value);
        if ((u8)stop.value != STOP_ASKING)
            return stop.value;
    } while (csr_read(time) < until);
    return STOP_PAUSED;
}

#include "host/designs/hyperenclave/applications.h"
#include "common/riscv.h"
#include "common/settings.h"
#include "host/builtin/kernel/memory.h"

#define UNTIL_WOKEN (NEVER << STOP_BITS | STOP_WAITING)

static struct application applications[MAX_ENCLAVES + 1] __attribute__((section(".bss.uncleared")));

struct application *application_of(u64 enclave) { return &applications[enclave]; }

enum enclave_mode mode_for(u64 turn) {
    switch (settings.hyperenclave.mode) {
    case HYPERENCLAVE_MODE_GU: return MODE_GU;
    case HYPERENCLAVE_MODE_HU: return MODE_HU;
    case HYPERENCLAVE_MODE_P: return MODE_P;
    default: return turn % MODES;
    }
}

void *application_memory(u64 size) {
    u64 address = memory_claim_small(size);
    if (!address) {
        host_fail("the host has no room for %lu KiB more; lower enclaves or hyperenclave.buffer",
                  size >> 10);
        host_finish();
    }
    return (void *)address;
}

struct sbi_result application_create(struct host_program program, enum enclave_mode mode) {
    struct sbi_result made = monitor_call(HYPER_ECREATE, program.input, program.input_size, mode);
    if (made.error)
        return made;
    u64 marshalling_size = settings.hyperenclave.buffer;
    struct application *application = application_of(made.value);
    *application = (struct application){
        .id = made.value, .program = program, .buffer = application_memory(marshalling_size)};
    application->buffer->for_programs =
        (struct edge_shared){.enclave = made.value,
                             .marshals = settings.hyperenclave.marshalling,
                             .used = EDGE_RESERVED};
    for (u64 thread = 0; thread < MAX_HARTS; thread++)
        application->next[thread] = EDGE_ERESUME;
    for (u64 offset = 0; !made.error && offset < program.runtime_size; offset += PAGE_SIZE)
        made.error =
            monitor_call(HYPER_EADD, made.value, offset, program.runtime + offset,
                         min(program.runtime_size - offset, PAGE_SIZE), PAGE_REGULAR | PROT_ALL)
                .error;
    made.error =
        made.error
            ?: monitor_call(HYPER_EINIT, made.value, (u64)application->buffer, marshalling_size)
                   .error;
    return made;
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

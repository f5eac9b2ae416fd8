/* The OCALLs of an enclave's runtime. The enclave is not trusted either. */
#include "common/messages/inbox.h"
#include "common/virtualization/guest.h"
#include "host/builtin/kernel/harts.h"
#include "host/builtin/kernel/process.h"
#include "host/designs/hyperenclave/applications.h"

#define QUEUE_SIZE 0x20000UL

/* Each follows its size. */
long queue_message(struct application *application, const void *bytes, u64 size) {
    host_lock();
    struct inbox *queue = application->messages;
    long error = !queue || size > SERVICE_BYTES ? SBI_DENIED : SBI_OK;
    if (!error && queue->added - queue->taken + sizeof size + size > QUEUE_SIZE)
        error = SBI_INVALID_STATE;
    if (!error) {
        inbox_add(queue, QUEUE_SIZE, &size, sizeof size);
        inbox_add(queue, QUEUE_SIZE, bytes, align_up(size, sizeof size));
    }
    host_unlock();
    return error ?: monitor_call(HYPER_INTERRUPT, application->id).error;
}

static long receive(struct application *application) {
    u64 size = 0;
    host_lock();
    if (!application->messages)
        *(application->messages = application_memory(2 * QUEUE_SIZE)) = (struct inbox){0};
    struct inbox *queue = application->messages;
    if (queue->taken != queue->added) {
        inbox_take(queue, QUEUE_SIZE, &size, sizeof size);
        inbox_take(queue, QUEUE_SIZE, application->buffer->bytes, align_up(size, sizeof size));
    }
    host_unlock();
    return size;
}

static long read_input(const struct application *application, u64 offset, u64 size) {
    if (!within(offset, size, 0, application->program.input_size))
        return SBI_INVALID_PARAMETER;
    memcpy(application->buffer->bytes, (const u8 *)application->program.input + offset, size);
    return SBI_OK;
}

static long serve(struct application *application, u64 service, u64 argument, u64 size) {
    u8 *bytes = application->buffer->bytes;
    if (size > SERVICE_BYTES)
        return SBI_INVALID_PARAMETER;
    switch (service) {
    case SERVICE_READ_INPUT: return read_input(application, argument, size);
    case SERVICE_LOG:
        return monitor_call(GUESTS_LOG, application->id, argument, (u64)bytes, size).error;
    case SERVICE_SEND:
        return application->client ? process_receive(application->client, bytes, size) : SBI_DENIED;
    case SERVICE_RECEIVE: return receive(application);
    default: return SBI_NOT_SUPPORTED;
    }
}

void serve_ocall(struct application *application) {
    volatile struct marshalling *buffer = application->buffer;
    buffer->answer = serve(application, buffer->service, buffer->argument, buffer->size);
}

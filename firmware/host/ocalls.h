/* What both hosts do for an enclave's OCALLs; see common/messages/ocalls.h. One thread may queue
 * messages while another serves. */
#pragma once

#include "common/messages/inbox.h"
#include "common/messages/ocalls.h"

/* For a queue. Unless the design has its own, the buffer comes first in it. */
#define OCALL_MEMORY_SIZE (2 * RING_SIZE)
static_assert(OCALL_BUFFER_SIZE + sizeof(struct inbox) + RING_SIZE <= OCALL_MEMORY_SIZE);

struct ocall_server {
    struct ocall_buffer *buffer;
    struct inbox *queue; /* of its client's messages; it may be NULL if there is no client */
    u64 enclave;
    bool listens;
    /* The host's own ways to call the monitor, and to reach the enclave's client. */
    struct sbi_result (*call_monitor)(u64 function, const u64 arguments[5]);
    long (*deliver)(u64 enclave, const void *message, u64 size);
};

static inline void ocalls_use_queue(struct ocall_server *server, void *memory) {
    server->queue = (void *)((u8 *)memory + OCALL_BUFFER_SIZE);
    *server->queue = (struct inbox){0};
}

/* For a new enclave, whose `buffer` begins such memory. Gives an enum sbi_error. */
static inline long ocalls_begin(struct ocall_server *server) {
    ocalls_use_queue(server, server->buffer);
    u64 arguments[5] = {server->enclave, (u64)server->buffer, OCALL_BUFFER_SIZE, true};
    return server->call_monitor(CALL_GIVE_BUFFER, arguments).error;
}

/* In place of the client's CALL_CHANNEL_SEND. */
static inline long ocalls_queue(struct ocall_server *server, const void *message, u64 size) {
    struct inbox *queue = server->queue;
    if (!__atomic_load_n(&server->listens, __ATOMIC_ACQUIRE) || size > OCALL_BYTES)
        return SBI_DENIED;
    u64 used = queue->added - __atomic_load_n(&queue->taken, __ATOMIC_ACQUIRE);
    bool fits = used + size <= RING_SIZE;
    if (fits)
        inbox_add(queue, RING_SIZE, message, size);
    long error = server->call_monitor(CALL_NOTIFY, (u64[5]){server->enclave}).error;
    return error ? SBI_DENIED : fits ? SBI_OK : SBI_INVALID_STATE;
}

static inline long ocall_receive(struct ocall_server *server) {
    struct inbox *queue = server->queue;
    if (!queue)
        return 0;
    __atomic_store_n(&server->listens, true, __ATOMIC_RELEASE);
    u64 queued = __atomic_load_n(&queue->added, __ATOMIC_ACQUIRE) - queue->taken;
    struct message message;
    if (queued < sizeof message)
        return 0;
    inbox_take(queue, RING_SIZE, &message, sizeof message);
    u64 size = sizeof message + (message.kind == DATA ? message.number : 0);
    size = min(size, min(queued, OCALL_BYTES));
    memcpy(server->buffer->bytes, &message, sizeof message);
    inbox_take(queue, RING_SIZE, server->buffer->bytes + sizeof message, size - sizeof message);
    return (long)size;
}

/* After the enclave has stopped with STOP_ASKING. */
static inline void ocalls_serve(struct ocall_server *server) {
    volatile struct ocall_buffer *buffer = server->buffer;
    u64 function = buffer->function, size = buffer->size;
    u64 record[5] = {server->enclave, buffer->argument, (u64)server->buffer->bytes, size};
    if (size > OCALL_BYTES)
        buffer->answer = SBI_INVALID_PARAMETER;
    else if (function == OCALL_WRITE)
        buffer->answer = server->call_monitor(CALL_LOG_FOR, record).error;
    else if (function == OCALL_SEND)
        buffer->answer = server->deliver(server->enclave, server->buffer->bytes, size);
    else
        buffer->answer = function == OCALL_RECEIVE ? ocall_receive(server) : SBI_NOT_SUPPORTED;
}

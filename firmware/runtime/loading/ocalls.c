#include "runtime/loading/ocalls.h"

#include "runtime/loading/modules.h"
#include "runtime/memory/heap.h"

long ask_host(enum ocall_function function, u64 size) {
    volatile struct ocall_buffer *buffer = OCALL_BUFFER;
    buffer->function = function;
    buffer->size = size;
    monitor_call(CALL_OCALL);
    return buffer->answer;
}

static void write_output(unsigned kind, u64 bytes, u64 size) {
    OCALL_BUFFER->kind = kind;
    memcpy(OCALL_BUFFER->bytes, (const void *)bytes, size);
    ask_host(OCALL_WRITE, size);
}

void ocalls_start(void) {
    struct mapping buffer = unpacked_mapping(monitor_call(CALL_BUFFER, true).value);
    if (buffer.size < OCALL_BUFFER_SIZE)
        program_kill(SIGKILL, "the host gave it no buffer for its OCALLs");
    for (u64 offset = 0; offset < OCALL_BUFFER_SIZE; offset += PAGE_SIZE)
        if (!port_map(0, (u64)OCALL_BUFFER + offset,
                      (struct mapping){buffer.frame + offset, PAGE_SIZE}, PROT_WRITE))
            out_of_tables();
    hooks.write_output = write_output;
}

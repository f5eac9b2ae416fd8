#include "runtime/loading/ocalls.h"

#include "runtime/loading/modules.h"
#include "runtime/memory/heap.h"

long ask_host(u64 function, u64 size) {
    volatile struct ocall_buffer *buffer = OCALL_BUFFER;
    buffer->function = function;
    buffer->size = size;
    monitor_call(CALL_OCALL);
    return buffer->answer;
}

static void write_output(unsigned kind, u64 bytes, u64 size) {
    OCALL_BUFFER->argument = kind;
    memcpy(OCALL_BUFFER->bytes, (const void *)bytes, size);
    ask_host(OCALL_WRITE, size);
}

void ocalls_use(u64 frame) {
    for (u64 offset = 0; offset < sizeof *OCALL_BUFFER; offset += PAGE_SIZE)
        if (!port_map(0, (u64)OCALL_BUFFER + offset, (struct mapping){frame + offset, PAGE_SIZE},
                      PROT_WRITE))
            out_of_tables();
    hooks.write_output = write_output;
}

void ocalls_start(void) {
    struct mapping buffer = unpacked_mapping(monitor_call(CALL_BUFFER, true).value);
    if (buffer.size < OCALL_BUFFER_SIZE)
        program_kill(SIGKILL, "the host gave it no buffer for its OCALLs");
    ocalls_use(buffer.frame);
}

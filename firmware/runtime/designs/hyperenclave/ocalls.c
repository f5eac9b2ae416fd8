/* Under HyperEnclave, all that passes to or from the host does so in the marshalling buffer. */
#include "runtime/designs/hyperenclave/ocalls.h"

#include "runtime/designs/design.h"
#include "runtime/loading/modules.h"
#include "runtime/memory/heap.h"

struct mapping marshalling;

void map_marshalling(u64 space, u64 address, u64 size) {
    u64 page = size < MEGAPAGE_SIZE ? PAGE_SIZE : MEGAPAGE_SIZE;
    for (u64 offset = 0; offset < size; offset += page)
        if (!port_map(space, address + offset, (struct mapping){marshalling.frame + offset, page},
                      PROT_WRITE))
            out_of_tables();
}

static long read_marshalled(u64 buffer, u64 offset, u64 size) {
    long error = ocall(SERVICE_READ_INPUT, offset, size);
    memcpy((void *)buffer, MARSHALLING->bytes, size);
    return error;
}

static void write_marshalled(unsigned kind, u64 buffer, u64 size) {
    memcpy(MARSHALLING->bytes, (const void *)buffer, size);
    ocall(SERVICE_LOG, kind, size);
}

void design_start(void) {
    struct sbi_result buffer = monitor_call(HYPER_BUFFER);
    if (!buffer.error && buffer.value)
        marshalling = unpacked_mapping(buffer.value);
    if (!makes_ocalls())
        return;
    map_marshalling(0, (u64)MARSHALLING, sizeof *MARSHALLING);
    hooks.read_input = read_marshalled;
    hooks.write_output = write_marshalled;
}

long ocall(enum service service, u64 argument, u64 size) {
    volatile struct marshalling *buffer = MARSHALLING;
    buffer->service = service;
    buffer->argument = argument;
    buffer->size = size;
    monitor_call(EDGE_EEXIT, EDGE_SERVICE, 0);
    return buffer->answer;
}

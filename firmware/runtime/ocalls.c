/* Under HyperEnclave, all that passes to or from the host does so in the marshalling buffer. */
#include "runtime/ocalls.h"

#include "runtime/heap.h"

struct mapping marshalling;

void map_marshalling(u64 space, u64 address, u64 size) {
    u64 page = size < MEGAPAGE_SIZE ? PAGE_SIZE : MEGAPAGE_SIZE;
    for (u64 offset = 0; offset < size; offset += page)
        if (!port_map(space, address + offset, (struct mapping){marshalling.frame + offset, page},
                      PROT_WRITE))
            out_of_tables();
}

void ocalls_init(void) {
    struct sbi_result buffer = monitor_call(HYPER_BUFFER);
    if (!buffer.error && buffer.value)
        marshalling = unpacked_mapping(buffer.value);
    if (makes_ocalls())
        map_marshalling(0, (u64)MARSHALLING, sizeof *MARSHALLING);
}

long ocall(enum service service, u64 argument, u64 size) {
    volatile struct marshalling *buffer = MARSHALLING;
    buffer->service = service;
    buffer->argument = argument;
    buffer->size = size;
    monitor_call(EDGE_EEXIT, EDGE_SERVICE, 0);
    return buffer->answer;
}

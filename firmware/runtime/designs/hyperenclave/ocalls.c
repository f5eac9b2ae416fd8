/* Under HyperEnclave, all that passes to or from the host does so in the marshalling buffer. */
#include "runtime/designs/hyperenclave/ocalls.h"

#include "runtime/designs/design.h"
#include "runtime/loading/modules.h"
#include "runtime/memory/heap.h"

#define LARGEST_ERROR 133

struct mapping marshalling;
[[gnu::retain]] char host_folder[HOST_FOLDER_SIZE] = NO_HOST_FOLDER;

void map_marshalling(u64 space, u64 address, u64 size) {
    u64 page = size < MEGAPAGE_SIZE ? PAGE_SIZE : MEGAPAGE_SIZE;
    for (u64 offset = 0; offset < size; offset += page)
        if (!port_map(space, address + offset, (struct mapping){marshalling.frame + offset, page},
                      PROT_WRITE))
            out_of_tables();
}

long ocall(enum service service, u64 argument, u64 size, u64 detail) {
    OCALL_BUFFER->argument = argument;
    OCALL_BUFFER->detail = detail;
    long answer = ask_host(service, size);
    return answer < -LARGEST_ERROR ? -EIO : answer;
}

long ocall_moving(enum service service, u64 handle, u64 size, u64 detail) {
    long moved = ocall(service, handle, size, detail);
    if (moved > (long)size)
        program_kill(SIGKILL, "the host claims to have moved %lu bytes of %lu", (u64)moved, size);
    return moved;
}

static long read_marshalled(u64 buffer, u64 offset, u64 size) {
    long error = ocall(SERVICE_READ_INPUT, offset, size, 0);
    memcpy((void *)buffer, OCALL_BUFFER->bytes, size);
    return error;
}

void design_start(void) {
    struct sbi_result buffer = monitor_call(HYPER_BUFFER);
    if (!buffer.error && buffer.value)
        marshalling = unpacked_mapping(buffer.value);
    if (!makes_ocalls())
        return;
    ocalls_use(marshalling.frame + offsetof(struct marshalling, ocall));
    hooks.read_input = read_marshalled;
}

#include "host/builtin/kernel/groups.h"

#include "common/settings.h"
#include "host/builtin/design.h"
#include "host/builtin/kernel/memory.h"
#include "host/host.h"

static u64 buffer_size, buffer;

void groups_init(void) {
    /* A whole megapage, so that it is mapped as the enclaves' own memory is. */
    buffer_size = settings.comm.buffer ? max(settings.comm.buffer, MEGAPAGE_SIZE) : 0;
}

bool group_add(u64 enclave, u64 turn) {
    u64 group_size = settings.comm.group;
    if (!group_size)
        return true;
    monitor_call(CALL_SET_KEY, enclave, key_of(turn / group_size + 1, turn));
    if (!buffer_size)
        return true;
    if (turn % group_size == 0)
        buffer = memory_claim_buffer(buffer_size);
    if (!buffer) {
        host_fail(
            "the host has room for only %lu buffers of %lu MiB; lower comm.parties or comm.size",
            turn / group_size, buffer_size >> 20);
        return false;
    }
    long error = monitor_call(CALL_GIVE_BUFFER, enclave, buffer, buffer_size).error;
    if (host_design->give_buffer)
        host_design->give_buffer(enclave, buffer, buffer_size);
    if (error == SBI_NOT_SUPPORTED)
        buffer_size = 0;
    return !error || !buffer_size;
}

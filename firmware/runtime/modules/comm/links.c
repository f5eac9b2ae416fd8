#include "runtime/modules/comm/links.h"

#include "runtime/runtime.h"
#include "runtime/threads/threads.h"
#include "teesim/marks.h"

#define SMALLEST_RING 512
#define LARGEST_RING 0x100000

static struct listener {
    struct inbox *inbox;
    u64 ring_size;
} *listeners; /* by party */

/* An inbox has to be contiguous, and so lies in one chunk. */
static u64 ring_for(u64 size) {
    u64 ring = SMALLEST_RING;
    while (ring < 2 * size && ring < min(LARGEST_RING, enclave.chunk_size / 2))
        ring *= 2;
    return ring;
}

static bool is_listened_to(u64 peer) {
    return listeners && peer < MAX_ENCLAVES && listeners[peer].inbox;
}

long link_listen(u64 peer, u64 size) {
    if (peer >= MAX_ENCLAVES || is_listened_to(peer))
        return -EINVAL;
    listeners = listeners ? listeners : allocate(MAX_ENCLAVES * sizeof *listeners);
    u64 ring_size = ring_for(size);
    struct inbox *inbox = allocate(sizeof *inbox + ring_size);
    if (monitor_call(CALL_CHANNEL_LISTEN, enclave_of(peer), physical_address((u64)inbox), ring_size)
            .error) {
        release(inbox, sizeof *inbox + ring_size);
        return -ESRCH;
    }
    listeners[peer] = (struct listener){inbox, ring_size};
    return 0;
}

static void switching(void (*wait)(void)) {
    mark_begin(ACTIVITY_SWITCH);
    wait();
    mark_end();
}

long link_put(u64 peer, const void *bytes, u64 size) {
    if (peer >= MAX_ENCLAVES || enclave_of(peer) == enclave.id)
        return -EINVAL;
    /* Half a ring, so that on two harts the listener takes one piece while the next is added. */
    u64 most = ring_for(size) / 2;
    for (u64 address = (u64)bytes, end = address + size; address < end;) {
        struct mapping page = port_lookup(address < RUNTIME_BASE ? cpu->space : 0, address);
        u64 offset = address % page.size, piece = min(min(end - address, page.size - offset), most);
        long error =
            monitor_call(CALL_CHANNEL_SEND, enclave_of(peer), page.frame + offset, piece).error;
        if (error == SBI_DENIED || error == SBI_INVALID_STATE) /* not yet listening, or full */
            switching(yield_to_host);
        else if (error)
            return -EPIPE;
        else
            address += piece;
    }
    return 0;
}

long link_take(u64 peer, void *bytes, u64 size) {
    if (!is_listened_to(peer))
        return -ENOTCONN;
    struct inbox *inbox = listeners[peer].inbox;
    u64 ring_size = listeners[peer].ring_size;
    for (u64 done = 0, piece; done < size; done += piece) {
        u64 unread;
        while (!(unread = __atomic_load_n(&inbox->added, __ATOMIC_ACQUIRE) - inbox->taken))
            switching(wait_for_message);
        u64 offset = inbox->taken & (ring_size - 1);
        piece = min(min(size - done, unread), ring_size - offset);
        memcpy((u8 *)bytes + done, inbox->ring + offset, piece);
        __atomic_store_n(&inbox->taken, inbox->taken + piece, __ATOMIC_RELEASE);
    }
    return 0;
}

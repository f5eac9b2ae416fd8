/* The runtime in user mode, inside a process of the host. It asks the host for each mapping, and
 * has the monitor give each page its tweak. The monitor takes virtual addresses. */
#include "runtime/designs/servas/hosted/hosted.h"

/* Each call makes a fresh page of zeroes, unless it lies outside the enclave's range. */
bool port_map(u64 space, u64 page, struct mapping to, u64 protection) {
    bool own = in_enclave_range(page, to.size);
    u64 view = view_of(page, own ? RVAS_ENCLAVE : RVAS_NORMAL, protection);
    return !(own && monitor_call(SERVAS_EPREPARE, view, SERVAS_OFFERED(to.frame), to.size).error) &&
           host_maps(space, view, to);
}

void port_unmap(u64 space, u64 page) { ask_host(request_for(ASK_UNMAP, space, page, 0), 0); }

struct mapping port_lookup(u64, u64 address) {
    return (struct mapping){page_in(address), PAGE_SIZE};
}

u64 port_new_space(void) { return ask_host(request_for(ASK_NEW_SPACE, 0, 0, 0), 0) % MAX_SPACES; }

void port_free_space(u64 space) { ask_host(request_for(ASK_FREE_SPACE, space, 0, 0), 0); }

void port_switch_space(u64 space) { ask_host(request_for(ASK_SWITCH_SPACE, space, 0, 0), 0); }

void port_run(struct frame *frame) {
    if (sharing.size && sharing.size != csr_read(USER_RANGE(RVAS_SIZE)))
        load_sharing();
    for (;;)
        monitor_call(CALL_RETURN, (u64)frame);
}

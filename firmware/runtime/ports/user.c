/* The runtime in user mode, beside the program. The monitor keeps the page tables, and reflects the
 * program's traps here. */
#include "runtime/port.h"

bool port_map(u64 page, struct mapping to, u64 protection) {
    return !monitor_call(CALL_MAP, page, to.frame, to.size, protection).error;
}

void port_unmap(u64 page) { monitor_call(CALL_UNMAP, page); }

struct mapping port_lookup(u64 address) {
    u64 found = monitor_call(CALL_LOOKUP, address).value;
    return (struct mapping){align_down(found, PAGE_SIZE), 1UL << found % PAGE_SIZE};
}

void port_run(void) {
    for (;;)
        monitor_call(CALL_RETURN);
}

static void upcall(struct frame *frame, u64 cause, u64 address) {
    (void)frame;
    runtime_upcall(cause, address);
    port_run();
}

_Noreturn void port_start(u64 id, u64 pinned_base, u64 pinned_size, u64 chunk_size) {
    u64 frame = (u64)&program_frame;
    monitor_call(CALL_SET_UPCALL, (u64)upcall, physical_address(frame), frame);
    runtime_main((struct enclave_info){id, pinned_base, pinned_size, chunk_size});
}

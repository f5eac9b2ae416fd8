/* The runtime in user mode, beside the program. The monitor keeps the page tables, and reflects the
 * program's traps here. */
#include "runtime/ports/port.h"

bool port_map(u64 space, u64 page, struct mapping to, u64 protection) {
    return !monitor_call(CALL_MAP, page, to.frame, to.size, protection, space).error;
}

void port_unmap(u64 space, u64 page) { monitor_call(CALL_UNMAP, page, space); }

struct mapping port_lookup(u64 space, u64 address) {
    return unpacked_mapping(monitor_call(CALL_LOOKUP, address, space).value);
}

u64 port_new_space(void) {
    struct sbi_result made = monitor_call(CALL_NEW_SPACE);
    return made.error ? 0 : made.value;
}

void port_free_space(u64 space) { monitor_call(CALL_FREE_SPACE, space); }

void port_switch_space(u64 space) { monitor_call(CALL_SWITCH_SPACE, space); }

void port_run(struct frame *frame) {
    (void)frame;
    for (;;)
        monitor_call(CALL_RETURN);
}

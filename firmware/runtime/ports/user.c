/* The runtime in user mode, beside the program. The monitor keeps the page tables, and reflects the
 * program's traps here. */
#include "runtime/port.h"

bool port_map(u64 space, u64 page, struct mapping to, u64 protection) {
    return !monitor_call(CALL_MAP, page, to.frame, to.size, protection, space).error;
}

void port_unmap(u64 space, u64 page) { monitor_call(CALL_UNMAP, page, space); }

struct mapping port_lookup(u64 space, u64 address) {
    u64 found = monitor_call(CALL_LOOKUP, address, space).value;
    return (struct mapping){align_down(found, PAGE_SIZE), 1UL << found % PAGE_SIZE};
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

static void upcall(struct frame *frame, u64 cause, u64 address) {
    runtime_upcall(frame, cause, address);
    port_run(frame);
}

static void take_traps(struct frame *frame) {
    struct mapping page = port_lookup(0, (u64)frame);
    monitor_call(CALL_SET_UPCALL, (u64)upcall, page.frame + (u64)frame % page.size, (u64)frame);
}

__attribute__((used)) static void hart_main(struct frame *frame) {
    take_traps(frame);
    upcall(frame, CAUSE_INTERRUPT, 0);
}

__attribute__((naked)) static void hart_entry(void) { __asm__("mv sp, a0; tail hart_main"); }

struct sbi_result port_start_hart(struct frame *frame) {
    return monitor_call(CALL_START_THREAD, (u64)hart_entry, (u64)frame);
}

_Noreturn void port_start(u64 id, u64 pinned_base, u64 pinned_size, u64 chunk_size) {
    take_traps(&program_frame);
    runtime_main((struct enclave_info){id, pinned_base, pinned_size, chunk_size});
}

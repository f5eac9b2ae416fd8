/* How a runtime in user mode starts, and takes the traps that are reflected to it. */
#include "runtime/ports/port.h"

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

/* A runtime that misuses the monitor, and then reaches for the address in its input's seed.
 * It exits with the line of the first call that was not refused, or with 0 if it got there. */
#include "common/layout.h"
#include "runtime/runtime.h"

#define REFUSED(...) (monitor_call(__VA_ARGS__).error || monitor_call(CALL_EXIT, __LINE__).error)

_Noreturn void port_start(u64 id, u64 pinned_base, u64 pinned_size) {
    static struct launch input;
    monitor_call(CALL_READ_INPUT, (u64)&input, 0, sizeof input);

    REFUSED(CALL_CREATE, HOST_BASE, 64, HOST_BASE, 64);
    REFUSED(CALL_DESTROY, id);
    REFUSED(CALL_REPORT);
    REFUSED(CALL_MAP, 0, pinned_base, PAGE_SIZE, PROT_READ);
    REFUSED(CALL_READ_INPUT, MONITOR_BASE, 0, 8);
    REFUSED(CALL_READ_INPUT, pinned_base + pinned_size - 4, 0, 1UL << 32);
    REFUSED(CALL_READ_INPUT, (u64)&input, -8UL, 16);
    REFUSED(CALL_LOG, RECORD_STDOUT, HOST_BASE, 8);
    REFUSED(CALL_LOG, RECORD_STDOUT, pinned_base, -8UL);
    REFUSED(CALL_LOG, RECORD_EXIT, pinned_base, 8);

    /* An odd target asks for a page-table entry there, which the monitor must not read either. */
    if (input.seed & 1) {
        u64 *root = (u64 *)(pinned_base + RUNTIME_SIZE), gib = pinned_base >> TOP_LEVEL_SHIFT;
        root[0] = (input.seed - 1) >> 2 | PTE_VALID;
        root[gib] = gib << 28 | PTE_ACCESSED_DIRTY | PTE_LEAF | PTE_VALID;
        csr_write(satp, SATP_SV39 | (u64)root / PAGE_SIZE);
        fence_all_pages();
        input.seed = 8;
    }
    (void)*(volatile u64 *)input.seed;
    for (;;)
        monitor_call(CALL_EXIT, 0);
}

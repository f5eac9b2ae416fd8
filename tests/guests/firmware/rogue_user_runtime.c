/* A user-mode runtime that asks for mappings it may not have. It exits with the line of the first
 * call that was not refused. */
#include "common/layout.h"
#include "runtime/ports/port.h"

#define REFUSED(...) (monitor_call(__VA_ARGS__).error || monitor_call(CALL_EXIT, __LINE__).error)

_Noreturn void port_start(u64 id, u64 pinned_base) {
    (void)id;
    u64 chunk = monitor_call(CALL_ALLOCATE).value, tables = pinned_base + RUNTIME_SIZE;
    REFUSED(CALL_MAP, 0, MONITOR_BASE, PAGE_SIZE, PROT_READ);
    REFUSED(CALL_MAP, 0, tables, PAGE_SIZE, PROT_WRITE);
    REFUSED(CALL_MAP, 0, pinned_base, MEGAPAGE_SIZE, PROT_WRITE);
    REFUSED(CALL_MAP, 0, chunk, 1UL << 30, PROT_READ);
    REFUSED(CALL_MAP, 0, chunk + PAGE_SIZE, MEGAPAGE_SIZE, PROT_READ);
    REFUSED(CALL_MAP, 0, chunk, PAGE_SIZE, 0xff);
    REFUSED(CALL_READ_INPUT, tables, 0, 8);
    REFUSED(CALL_SET_UPCALL, RUNTIME_BASE, tables - 16, RUNTIME_BASE);
    REFUSED(CALL_RETURN);
    u64 allowed = monitor_call(CALL_MAP, 0, chunk, MEGAPAGE_SIZE, PROT_WRITE).error;
    REFUSED(CALL_MAP, PAGE_SIZE, chunk, PAGE_SIZE, PROT_READ);
    for (;;)
        monitor_call(CALL_EXIT, allowed);
}

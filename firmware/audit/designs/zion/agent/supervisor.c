/* What an agent that is a guest adds. */
#include "audit/designs/zion/orders.h"
#include "common/layout.h"
#include "runtime/ports/port.h"

#define RIVALS 8 /* pages that push an entry out of a second-level TLB, which loads share */

static long standard_call(const u64 *argument) {
    static union registers filled;
    for (u64 index = 0; index < COUNT_OF(filled.all); index++)
        filled.all[index] = ~argument[0];
    memcpy(filled.frame.a, &argument[3], argument[2] * sizeof(u64));
    filled.frame.a[6] = 0;
    filled.frame.a[7] = argument[1];
    ecall_with(&filled);
    return (long)filled.frame.a[0];
}

static long unmap_everywhere(const u64 *argument) {
    enum { FENCE_PAGES = 1, EVERY_HART = -1 };
    port_unmap(0, argument[0]);
    return sbi_call(SBI_FENCE, FENCE_PAGES, (u64[5]){0, EVERY_HART, argument[0], PAGE_SIZE}).error;
}

/* For the supervisor to run, which the port allows only in the upper half. Gives the entry. */
static volatile u64 *map_code(u64 page, const void *code) {
    struct mapping found = port_lookup(0, (u64)code);
    port_map(0, page, (struct mapping){found.frame + (u64)code % found.size, PAGE_SIZE}, PROT_ALL);
    u64 root = csr_read(satp) << 20 >> 8;
    struct page_tables tables = {.root = root, .window = RUNTIME_BASE + RUNTIME_SIZE - root};
    u64 *entry = sv39_entry_in(&tables, 0, page);
    *entry &= ~PTE_USER;
    fence_all_pages();
    return entry;
}

static long load_by_stale_code(const u64 *argument) {
    enum { LOAD = 0x00052283 /* lw t0, (a0) */, RETURN = 0x8082, HALVES = PAGE_SIZE / 2 };
    static _Alignas(PAGE_SIZE) u16 code[2][HALVES];
    code[0][HALVES - 1] = (u16)LOAD;
    code[1][0] = LOAD >> 16;
    code[1][1] = RETURN;
    fence_code();
    for (u64 rival = 1; rival <= RIVALS; rival++)
        map_code(argument[0] + rival * MEGAPAGE_SIZE, code[0]);
    map_code(argument[0] - PAGE_SIZE, code[0]);
    volatile u64 *second = map_code(argument[0], code[1]);
    void (*load)(u64, u64, u64) = (void *)(argument[0] - sizeof(u16));
    load((u64)code, 0, 0);
    *second = 0;
    for (u64 rival = 1; rival <= RIVALS; rival++)
        (void)*(volatile u8 *)(argument[0] + rival * MEGAPAGE_SIZE);
    load(argument[1], argument[2], argument[3]);
    return SBI_OK;
}

long obey_on_port(u64 action, const u64 *argument) {
    switch (action) {
    case DO_STANDARD_CALL: return standard_call(argument);
    case DO_UNMAP_WITH_ACCOMPLICE: return before_accomplice_stores(unmap_everywhere, argument);
    case DO_READ_TIME: return (long)port_time();
    case DO_LOAD_BY_STALE_CODE: return load_by_stale_code(argument);
    default: return SBI_NOT_SUPPORTED;
    }
}

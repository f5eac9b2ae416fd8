/* The runtime in supervisor mode, below a program in user mode. */
#include "common/layout.h"
#include "runtime/port.h"

/* In supervisor_entry.S. */
void trap_vector(void);
_Noreturn void enable_paging(u64 satp, u64 window, void (*then)(void));

static struct page_tables tables;
static struct enclave_info enclave;

bool port_map(u64 page, struct mapping to, u64 protection) {
    return sv39_map(&tables, page, to, protection, true);
}

void port_unmap(u64 page) { sv39_unmap(&tables, page); }

struct mapping port_lookup(u64 address) { return sv39_lookup(&tables, address); }

static void start_paged(void) {
    csr_write(stvec, trap_vector);
    csr_write(sscratch, &program_frame);
    csr_set(sstatus, STATUS_SUM);
    csr_clear(sstatus, STATUS_SPP);
    runtime_main(enclave);
}

/* Runs at a physical address. */
_Noreturn void port_start(u64 id, u64 pinned_base, u64 pinned_size, u64 chunk_size) {
    enclave = (struct enclave_info){id, pinned_base, pinned_size, chunk_size};
    sv39_init(&tables, pinned_base + RUNTIME_SIZE, pinned_base + pinned_size);
    for (u64 offset = 0; offset < pinned_size; offset += MEGAPAGE_SIZE)
        sv39_map(&tables, RUNTIME_BASE + offset,
                 (struct mapping){pinned_base + offset, MEGAPAGE_SIZE}, PROT_ALL, false);
    tables.window = RUNTIME_BASE - pinned_base;
    enable_paging(sv39_satp(&tables), tables.window, start_paged);
}

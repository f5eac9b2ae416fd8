/* The runtime in supervisor mode, below a program in user mode. */
#include "runtime/ports/port.h"
#include "common/layout.h"

/* In port_entry.S. */
void trap_vector(void), hart_entry(void);
_Noreturn void enable_paging(u64 satp, u64 window, void (*then)(void));

static struct page_tables first_tables;
static struct enclave_info enclave;

/* If the monitor has moved the pinned region, satp says where to. */
static struct page_tables *tables(void) {
    u64 base = align_down(csr_read(satp) << 20 >> 8, enclave.pinned_size);
    if (base + RUNTIME_SIZE != first_tables.root) {
        sv39_moved(&first_tables, base + RUNTIME_SIZE);
        first_tables.window = RUNTIME_BASE - base;
    }
    return &first_tables;
}

bool port_map(u64 space, u64 page, struct mapping to, u64 protection) {
    return sv39_map_in(tables(), space, page, to, protection, page < RUNTIME_BASE);
}

void port_unmap(u64 space, u64 page) { sv39_unmap_in(tables(), space, page); }

struct mapping port_lookup(u64 space, u64 address) {
    return sv39_lookup_in(tables(), space, address);
}

u64 port_new_space(void) { return sv39_new_space(tables()); }

void port_free_space(u64 space) { sv39_free_space(tables(), space); }

void port_switch_space(u64 space) {
    csr_write(satp, sv39_satp_of(tables(), space));
    fence_all_pages();
}

struct sbi_result port_start_hart(struct frame *frame) {
    return monitor_call(CALL_START_THREAD, (u64)hart_entry, (u64)frame);
}

void take_traps(struct frame *frame) {
    csr_write(stvec, trap_vector);
    csr_write(sscratch, frame);
    csr_write(sie, INTERRUPT_SUPERVISOR_SOFTWARE);
    csr_set(sstatus, STATUS_SUM);
    csr_clear(sstatus, STATUS_SPP);
}

static void start_paged(void) {
    take_traps(&program_frame);
    runtime_main(enclave);
}

/* Runs at a physical address. */
_Noreturn void port_start(u64 id, u64 pinned_base, u64 pinned_size, u64 chunk_size) {
    enclave = (struct enclave_info){id, pinned_base, pinned_size, chunk_size};
    sv39_init(&first_tables, pinned_base + RUNTIME_SIZE, pinned_base + pinned_size);
    for (u64 offset = 0; offset < pinned_size; offset += MEGAPAGE_SIZE)
        sv39_map(&first_tables, RUNTIME_BASE + offset,
                 (struct mapping){pinned_base + offset, MEGAPAGE_SIZE}, PROT_ALL, false);
    first_tables.window = RUNTIME_BASE - pinned_base;
    enable_paging(sv39_satp(&first_tables), first_tables.window, start_paged);
}

#include "common/boot_info.h"
#include "kernels.h"

#define TABLES 0x80200000UL
#define DATA_SIZE (8 * MEGAPAGE_SIZE)

extern const struct kernel kernels[], kernels_end[];

static void print(const char *pattern, ...) {
    char text[MESSAGE_SIZE];
    __builtin_va_list arguments;
    __builtin_va_start(arguments, pattern);
    const u64 length = format(text, pattern, arguments);
    __builtin_va_end(arguments);
    for (u64 index = 0; index < length; index++)
        *(volatile char *)UART_BASE = text[index];
}

static u64 leaf(u64 frame) { return frame >> 2 | PTE_ACCESSED_DIRTY | PTE_LEAF | PTE_VALID; }

/* The root, the table below it, and the tables of DATA's small pages follow each other. */
static u64 *const root = (u64 *)TABLES, *const middle = root + 512, *const small = middle + 512;

static void make_tables(void) {
    root[MONITOR_BASE >> TOP_LEVEL_SHIFT] = (u64)middle >> 2 | PTE_VALID;
    middle[0] = leaf(MONITOR_BASE);
    for (u64 page = 0; page < MEGAPAGE_SIZE / PAGE_SIZE; page++)
        small[page] = leaf(DATA + page * PAGE_SIZE);
}

/* Only the first megapage has small pages. */
void use_paging(u64 page_size) {
    u64 *entries = middle + (DATA - MONITOR_BASE) / MEGAPAGE_SIZE;
    for (u64 index = 0; index < DATA_SIZE / MEGAPAGE_SIZE; index++)
        entries[index] = leaf(DATA + index * MEGAPAGE_SIZE);
    if (page_size == PAGE_SIZE)
        entries[0] = (u64)small >> 2 | PTE_VALID;
    csr_write(satp, SATP_SV39 | TABLES / PAGE_SIZE);
    fence_all_pages();
}

static u64 cycles_of(const struct kernel *kernel) {
    const bool paged = csr_read(satp);
    const u64 start = csr_read(mcycle);
    if (paged)
        run_as_supervisor(kernel->rounds, kernel->run);
    else
        kernel->run(kernel->rounds);
    return csr_read(mcycle) - start;
}

void run_kernels(u64 device_tree) {
    enum { FINISHER_PASS = 0x5555 };
    csr_set(mstatus, STATUS_FS);
    make_tables();
    for (const struct kernel *kernel = kernels; kernel < kernels_end; kernel++) {
        csr_write(satp, 0);
        csr_write(mtvec, skip_instruction);
        protect(DATA, MEGAPAGE_SIZE, PMP_ALL, PMP_ALL);
        if (kernel->prepare)
            kernel->prepare();
        u64 cycles = 0;
#pragma nounroll
        for (unsigned run = 0; run < 2; run++)
            cycles = cycles_of(kernel);
        print("metric %s %lu\n", kernel->name, cycles);
    }
    *(volatile u32 *)tree_number(device_tree, "test@", "reg") = FINISHER_PASS;
}

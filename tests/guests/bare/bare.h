/* Machine-mode tests of the hardware. Each prints what it observes, as `name=number` lines. */
#pragma once

#include "common/paging/sv39.h"
#include "common/riscv.h"

#define FRAMES 0x80400000UL /* free RAM, aligned to 4 MiB */
#define VIRTUAL 0x40000000UL

enum { ALLOW = 7, TOR = 8, NA4 = 16, NAPOT = 24 };

/* In start.S. */
u64 load(u64 address);
u64 store(u64 address);
u64 fetch(u64 address);
extern u64 loaded;
extern volatile u64 tohost;

void test(void);

static inline void put(char character) {
#ifdef UART /* for a test in which nothing listens at tohost */
    *(volatile char *)UART = character;
#else
    tohost = 0x0101UL << 48 | character;
    while (tohost) {
    }
#endif
}

static inline void report(const char *name, u64 number) {
    while (*name)
        put(*name++);
    put('=');
    u64 place = 1;
    while (number / place >= 10)
        place *= 10;
    for (; place; place /= 10)
        put('0' + number / place % 10);
    put('\n');
}

static inline u64 napot(u64 base, u64 size) { return (base + size / 2 - 1) >> 2; }

/* Entry 0 rules one range, and entry 1 allows the rest. Nothing is fenced. */
static inline void protect(u64 base, u64 size, u64 permission) {
    csr_write(pmpaddr0, napot(base, size));
    csr_write(pmpaddr1, ~0UL);
    csr_write(pmpcfg0, (ALLOW | NAPOT) << 8 | NAPOT | permission);
}

static inline u64 *new_table(void) {
    static u64 next = 0x80200000;
    next += PAGE_SIZE;
    return (u64 *)(next - PAGE_SIZE);
}

static inline void map(u64 *table, u64 address, u64 frame, u64 size) {
    unsigned shift = TOP_LEVEL_SHIFT;
    for (; 1UL << shift > size; shift -= LEVEL_BITS) {
        u64 *pte = (u64 *)pte_address((u64)table, address, shift);
        if (!*pte)
            *pte = (u64)new_table() >> 2 | PTE_VALID;
        table = (u64 *)pte_target(*pte);
    }
    *(u64 *)pte_address((u64)table, address, shift) =
        frame >> 2 | PTE_ACCESSED_DIRTY | PTE_LEAF | PTE_VALID;
}

static inline u64 *leaf_of(u64 *table, u64 address) {
    for (unsigned shift = TOP_LEVEL_SHIFT; shift > 12; shift -= LEVEL_BITS)
        table = (u64 *)pte_target(*(u64 *)pte_address((u64)table, address, shift));
    return (u64 *)pte_address((u64)table, address, 12);
}

static inline void use_tables(const u64 *root, u64 asid) {
    csr_write(satp, SATP_SV39 | asid << 44 | (u64)root / PAGE_SIZE);
}

static inline u64 *map_pages(u64 count) {
    u64 *root = new_table();
    for (u64 offset = 0; offset < count * PAGE_SIZE; offset += PAGE_SIZE)
        map(root, VIRTUAL + offset, FRAMES + offset, PAGE_SIZE);
    use_tables(root, 0);
    return root;
}

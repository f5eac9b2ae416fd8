#include "common/sv39.h"

#include "common/riscv.h"

struct slot {
    u64 *pte;
    u64 size;
};

static bool is_table(u64 pte) { return pte && !(pte & PTE_HOLDS_FRAME); }

/* Goes down to the entry that spans `size`, or stops above it at a leaf or a hole. */
static struct slot find(const struct page_tables *tables, u64 address, u64 size) {
    u64 table = tables->root;
    for (unsigned shift = TOP_LEVEL_SHIFT;; shift -= LEVEL_BITS) {
        u64 *pte = (u64 *)(pte_address(table, address, shift) + tables->window);
        if (1UL << shift == size || !is_table(*pte))
            return (struct slot){pte, 1UL << shift};
        table = pte_target(*pte);
    }
}

static u64 new_table(struct page_tables *tables) {
    u64 table = tables->spare;
    if (table) {
        tables->spare = *(u64 *)(table + tables->window);
    } else if (tables->next < tables->end) {
        table = tables->next;
        tables->next += PAGE_SIZE;
    } else {
        return 0;
    }
    zero_pages(table + tables->window, PAGE_SIZE);
    return table;
}

void sv39_init(struct page_tables *tables, u64 base, u64 end) {
    *tables = (struct page_tables){.next = base, .end = end};
    tables->root = new_table(tables);
}

bool sv39_map(struct page_tables *tables, u64 page, struct mapping to, u64 protection, bool user) {
    struct slot slot;
    while ((slot = find(tables, page, to.size)).size != to.size) {
        u64 table = *slot.pte ? 0 : new_table(tables);
        if (!table)
            return false;
        *slot.pte = table >> 2 | PTE_VALID;
    }
    if (protection & PROT_WRITE) /* Sv39 has no write-only pages */
        protection |= PROT_READ;
    u64 replaced = *slot.pte;
    *slot.pte = to.frame >> 2 | PTE_HOLDS_FRAME | PTE_ACCESSED_DIRTY | (user ? PTE_USER : 0) |
                protection << 1 | (protection ? PTE_VALID : 0);
    if (is_table(replaced)) {
        fence_all_pages();
        *(u64 *)(pte_target(replaced) + tables->window) = tables->spare;
        tables->spare = pte_target(replaced);
    } else {
        fence_page(page);
    }
    return true;
}

void sv39_unmap(struct page_tables *tables, u64 page) {
    *find(tables, page, PAGE_SIZE).pte = 0;
    fence_page(page);
}

struct mapping sv39_lookup(const struct page_tables *tables, u64 address) {
    struct slot slot = find(tables, address, PAGE_SIZE);
    return (struct mapping){pte_target(*slot.pte), slot.size};
}

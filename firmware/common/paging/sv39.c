#include "common/paging/sv39.h"

#include "common/riscv.h"

#define ENTRIES (1U << LEVEL_BITS)

struct slot {
    u64 *pte;
    u64 size;
};

static bool is_table(u64 pte) { return pte && !(pte & PTE_HOLDS_FRAME); }

static u64 permission_bits(u64 protection) {
    return protection << 1 | (protection ? PTE_VALID : 0);
}

static u64 *entries_of(const struct page_tables *tables, u64 table) {
    return (u64 *)(table + tables->window);
}

static u64 root_of(const struct page_tables *tables, u64 space) {
    return tables->root + tables->roots[space] * PAGE_SIZE;
}

/* Goes down to the entry that spans `size`, or stops above it at a leaf or a hole. */
static struct slot find(const struct page_tables *tables, u64 space, u64 address, u64 size) {
    u64 table = root_of(tables, space);
    for (unsigned shift = TOP_LEVEL_SHIFT;; shift -= LEVEL_BITS) {
        u64 *pte = (u64 *)(pte_address(table, address, shift) + tables->window);
        if (1UL << shift == size || !is_table(*pte))
            return (struct slot){pte, 1UL << shift};
        table = pte_target(*pte);
    }
}

static u64 new_table(struct page_tables *tables) {
    u64 table = tables->root + tables->spare;
    if (tables->spare) {
        tables->spare = *entries_of(tables, table);
    } else if (tables->next < tables->end) {
        table = tables->next;
        tables->next += PAGE_SIZE;
    } else {
        return 0;
    }
    zero_pages(table + tables->window, PAGE_SIZE);
    return table;
}

/* With the tables below its first `count` entries. */
static void free_table(struct page_tables *tables, u64 table, unsigned count) {
    u64 *entries = entries_of(tables, table);
    for (unsigned index = 0; index < count; index++)
        if (is_table(entries[index]))
            free_table(tables, pte_target(entries[index]), ENTRIES);
    *entries = tables->spare;
    tables->spare = table - tables->root;
}

void sv39_init(struct page_tables *tables, u64 base, u64 end) {
    *tables = (struct page_tables){.next = base, .end = end};
    tables->root = new_table(tables);
}

void sv39_moved(struct page_tables *tables, u64 base) {
    tables->next += base - tables->root;
    tables->end += base - tables->root;
    tables->root = base;
}

u64 sv39_new_space(struct page_tables *tables) {
    u64 space = 1;
    while (sv39_has_space(tables, space))
        space++;
    u64 root = space < MAX_SPACES ? new_table(tables) : 0;
    if (!root)
        return 0;
    memcpy(entries_of(tables, root) + ENTRIES / 2, entries_of(tables, tables->root) + ENTRIES / 2,
           PAGE_SIZE / 2);
    tables->roots[space] = (root - tables->root) / PAGE_SIZE;
    return space;
}

void sv39_free_space(struct page_tables *tables, u64 space) {
    free_table(tables, root_of(tables, space), ENTRIES / 2);
    tables->roots[space] = 0;
}

static void add_table(struct page_tables *tables, struct slot slot, u64 page, u64 table) {
    *slot.pte = table >> 2 | PTE_VALID;
    bool shared =
        slot.size == 1UL << TOP_LEVEL_SHIFT && page >> (TOP_LEVEL_SHIFT + LEVEL_BITS - 1) & 1;
    for (u64 space = 0; shared && space < MAX_SPACES; space++)
        *find(tables, space, page, slot.size).pte = *slot.pte;
}

/* NULL if tables run out, or if a larger page is in the way. */
[[gnu::always_inline]] static inline u64 *make_entry(struct page_tables *tables, u64 space,
                                                     u64 page, u64 size) {
    struct slot slot;
    while ((slot = find(tables, space, page, size)).size != size) {
        u64 table = *slot.pte ? 0 : new_table(tables);
        if (!table)
            return NULL;
        add_table(tables, slot, page, table);
    }
    return slot.pte;
}

static u64 leaf(u64 frame, u64 protection, bool user) {
    if (protection & PROT_WRITE) /* Sv39 has no write-only pages */
        protection |= PROT_READ;
    return frame >> 2 | PTE_HOLDS_FRAME | PTE_ACCESSED_DIRTY | (user ? PTE_USER : 0) |
           permission_bits(protection);
}

bool sv39_map_in(struct page_tables *tables, u64 space, u64 page, struct mapping to, u64 protection,
                 bool user) {
    u64 *pte = make_entry(tables, space, page, to.size);
    if (!pte)
        return false;
    u64 replaced = *pte;
    *pte = leaf(to.frame, protection, user);
    if (is_table(replaced)) {
        fence_all_pages();
        free_table(tables, pte_target(replaced), 0);
    } else {
        fence_page(page);
    }
    return true;
}

void sv39_unmap_in(struct page_tables *tables, u64 space, u64 page) {
    *find(tables, space, page, PAGE_SIZE).pte = 0;
    fence_page(page);
}

void sv39_protect_in(struct page_tables *tables, u64 space, u64 page, struct mapping to,
                     u64 protection) {
    struct slot slot = find(tables, space, page, PAGE_SIZE);
    if (slot.size == to.size && pte_target(*slot.pte) == to.frame)
        *slot.pte = (*slot.pte & ~(u64)(PTE_LEAF | PTE_VALID)) | permission_bits(protection);
}

void sv39_fill_in(struct page_tables *tables, u64 space, u64 page, struct mapping to,
                  u64 protection) {
    u64 *pte = make_entry(tables, space, page, to.size);
    if (pte && !*pte)
        *pte = leaf(to.frame, protection, true);
}

void sv39_clear_in(struct page_tables *tables, u64 space, u64 page, struct mapping to) {
    struct slot slot = find(tables, space, page, PAGE_SIZE);
    if (slot.size == to.size && pte_target(*slot.pte) == to.frame)
        *slot.pte = 0;
}

struct mapping sv39_lookup_in(const struct page_tables *tables, u64 space, u64 address) {
    struct slot slot = find(tables, space, address, PAGE_SIZE);
    return (struct mapping){pte_target(*slot.pte), slot.size};
}

u64 *sv39_entry_in(const struct page_tables *tables, u64 space, u64 address) {
    return find(tables, space, address, PAGE_SIZE).pte;
}

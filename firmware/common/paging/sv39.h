/* Builds Sv39 page tables of 4 KiB and 2 MiB pages, for whichever of the runtime and the monitor
 * keeps an enclave's address space. Each change comes with the fence that it needs on this hart. */
#pragma once

#include "common/base.h"
#include "common/layout.h"

#define SATP_SV39 (8UL << 60)
#define TOP_LEVEL_SHIFT 30
#define LEVEL_BITS 9

/* As Linux numbers them. A page with none keeps its frame, and faults at every access. */
enum protection { PROT_READ = 1, PROT_WRITE = 2, PROT_EXEC = 4, PROT_ALL = 7 };

enum pte_flag {
    PTE_VALID = 1,
    PTE_LEAF = PROT_ALL << 1,
    PTE_USER = 0x10,
    PTE_ACCESSED_DIRTY = 0xc0,
    PTE_HOLDS_FRAME = 0x100, /* for software: set in each leaf, valid or not */
};

static inline u64 pte_target(u64 pte) { return pte >> 10 << 12; }
static inline u64 pte_address(u64 table, u64 address, unsigned shift) {
    return table + 8 * (address >> shift & ((1 << LEVEL_BITS) - 1));
}

/* Up to MAX_SPACES address spaces, which share their upper half. Space 0 always exists. */
struct page_tables {
    u64 root, next, end;   /* physical: tables are cut from [root, end) */
    u64 spare;             /* a list of freed tables, as offsets from `root` */
    u64 window;            /* what the caller adds to a physical address to reach it */
    u16 roots[MAX_SPACES]; /* in pages from `root`; past space 0, 0 if it is unused */
};

struct mapping {
    u64 frame; /* 0 for a hole */
    u64 size;  /* of the page or the hole */
};

/* From a call that gives a frame plus the log2 of its size. */
static inline struct mapping unpacked_mapping(u64 packed) {
    return (struct mapping){align_down(packed, PAGE_SIZE), 1UL << packed % PAGE_SIZE};
}

void sv39_init(struct page_tables *tables, u64 base, u64 end);
/* For when the tables have been moved, with their entries, to `base`. */
void sv39_moved(struct page_tables *tables, u64 base);

u64 sv39_new_space(struct page_tables *tables); /* 0 if spaces or tables have run out */
void sv39_free_space(struct page_tables *tables, u64 space);
static inline bool sv39_has_space(const struct page_tables *tables, u64 space) {
    return space == 0 || (space < MAX_SPACES && tables->roots[space]);
}
static inline u64 sv39_satp_of(const struct page_tables *tables, u64 space) {
    return SATP_SV39 | (tables->root / PAGE_SIZE + tables->roots[space]);
}

/* Replaces what is at `page`. Fails if tables run out, or if a larger page is in the way. */
bool sv39_map_in(struct page_tables *tables, u64 space, u64 page, struct mapping to, u64 protection,
                 bool user);
void sv39_unmap_in(struct page_tables *tables, u64 space, u64 page);
/* Unlike the rest, these three leave the fence to the caller. The first maps a user's page, if
 * there is a hole and a table for it. The others act only if that is still what `page` maps. */
void sv39_fill_in(struct page_tables *tables, u64 space, u64 page, struct mapping to,
                  u64 protection);
void sv39_clear_in(struct page_tables *tables, u64 space, u64 page, struct mapping to);
void sv39_protect_in(struct page_tables *tables, u64 space, u64 page, struct mapping to,
                     u64 protection);
struct mapping sv39_lookup_in(const struct page_tables *tables, u64 space, u64 address);
u64 *sv39_entry_in(const struct page_tables *tables, u64 space, u64 address); /* leaf or hole */

/* The same, in space 0. */
static inline u64 sv39_satp(const struct page_tables *tables) { return sv39_satp_of(tables, 0); }
static inline bool sv39_map(struct page_tables *tables, u64 page, struct mapping to, u64 protection,
                            bool user) {
    return sv39_map_in(tables, 0, page, to, protection, user);
}
static inline void sv39_unmap(struct page_tables *tables, u64 page) {
    sv39_unmap_in(tables, 0, page);
}
static inline struct mapping sv39_lookup(const struct page_tables *tables, u64 address) {
    return sv39_lookup_in(tables, 0, address);
}

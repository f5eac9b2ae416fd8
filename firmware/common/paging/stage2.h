/* A guest's second stage: Sv39x4 tables with 4 KiB pages, for whichever of the monitor and the host
 * keeps them. Entries are added without a lock. The caller fences. */
#pragma once

#include "common/paging/sv39.h"
#include "common/virtualization/guest.h"

#define STAGE2_ROOT_SIZE (4 * PAGE_SIZE) /* which is also its alignment */
#define STAGE2_END (1UL << 41)

static inline u64 stage2_table_entry(u64 table) { return table >> 2 | PTE_VALID; }
static inline u64 stage2_leaf(u64 frame, u64 protection) {
    return frame >> 2 | PTE_ACCESSED_DIRTY | PTE_USER | protection << 1 | PTE_VALID;
}
static inline u64 *stage2_root_entry(u64 root, u64 address) {
    return (u64 *)root + (address >> TOP_LEVEL_SHIFT);
}

/* Gives a page of zeroes, or 0. */
struct page_source {
    u64 (*take)(struct page_source *source, bool for_table);
};

/* The entry for a page, with any tables that it lacked; NULL if pages run out. */
u64 *stage2_entry(u64 root, u64 address, struct page_source *source);
/* Gives the page a frame unless it has one. Fails if pages run out. */
bool stage2_back(u64 root, u64 address, struct page_source *source);
/* Of an address in the private half, or 0 if it has none. */
u64 stage2_physical(u64 root, u64 address);

/* With a root of 0, the address is physical. */
struct guest_address {
    u64 root, address;
};

/* Stops at the first page that has no frame, and then says which that is. */
bool stage2_copy(struct guest_address to, struct guest_address from, u64 size,
                 struct guest_address *lacking);
/* Gives the pages from GUEST_RAM on their frames, and the image's bytes. */
bool stage2_load(u64 root, u64 image, u64 size, struct page_source *source);

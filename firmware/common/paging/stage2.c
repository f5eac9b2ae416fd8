#include "common/paging/stage2.h"

static u64 *next_entry(u64 pte, u64 address, unsigned shift) {
    return (u64 *)pte_address(pte_target(pte), address, shift);
}

/* If another hart fills the entry first, this one's page goes unused. */
static u64 filled(u64 *entry, struct page_source *source, bool with_table) {
    u64 found = __atomic_load_n(entry, __ATOMIC_ACQUIRE);
    u64 page = found || !source ? 0 : source->take(source, with_table);
    if (!page)
        return found;
    u64 made = with_table ? stage2_table_entry(page) : stage2_leaf(page, PROT_ALL);
    return __atomic_compare_exchange_n(entry, &found, made, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_ACQUIRE)
               ? made
               : found;
}

u64 *stage2_entry(u64 root, u64 address, struct page_source *source) {
    u64 *entry = stage2_root_entry(root, address);
    for (unsigned shift = TOP_LEVEL_SHIFT; entry && 1UL << shift > PAGE_SIZE;) {
        u64 pte = filled(entry, source, true);
        shift -= LEVEL_BITS;
        entry = pte ? next_entry(pte, address, shift) : NULL;
    }
    return entry;
}

bool stage2_back(u64 root, u64 address, struct page_source *source) {
    u64 *entry = stage2_entry(root, address, source);
    return entry && filled(entry, source, false);
}

static bool is_private(u64 address) { return address >= GUEST_RAM && address < STAGE2_END; }

u64 stage2_physical(u64 root, u64 address) {
    u64 *entry = is_private(address) ? stage2_entry(root, address, NULL) : NULL;
    u64 pte = entry ? filled(entry, NULL, false) : 0;
    return pte ? pte_target(pte) + address % PAGE_SIZE : 0;
}

static u64 physical(struct guest_address place) {
    return place.root ? stage2_physical(place.root, place.address) : place.address;
}

bool stage2_copy(struct guest_address to, struct guest_address from, u64 size,
                 struct guest_address *lacking) {
    for (u64 piece; size; size -= piece, to.address += piece, from.address += piece) {
        u64 target = physical(to), source = physical(from);
        if (!target || !source) {
            *lacking = target ? from : to;
            return false;
        }
        piece = to.root ? in_one_page(to.address, size) : size;
        piece = from.root ? in_one_page(from.address, piece) : piece;
        memcpy((void *)target, (const void *)source, piece);
    }
    return true;
}

bool stage2_load(u64 root, u64 image, u64 size, struct page_source *source) {
    for (u64 offset = 0; offset < size; offset += PAGE_SIZE)
        if (!stage2_back(root, GUEST_RAM + offset, source))
            return false;
    return stage2_copy((struct guest_address){root, GUEST_RAM}, (struct guest_address){0, image},
                       size, &(struct guest_address){});
}

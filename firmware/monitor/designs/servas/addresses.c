/* The host's page tables only say where to look. If they lie, the tweak does not hold. */
#include "monitor/designs/servas/servas.h"

static struct fault copy_faults[MAX_HARTS];

struct fault take_copy_fault(void) {
    struct fault fault = copy_faults[this_hart()->id];
    if (fault.cause)
        copy_faults[this_hart()->id].cause = 0;
    return fault;
}

/* The process may have any mode of paging. */
static void walk(struct entry *found, u64 satp, u64 address) {
    u64 table = root_in(satp), further_levels = (satp >> 60) - (SATP_SV39 >> 60);
    for (unsigned shift = TOP_LEVEL_SHIFT + further_levels * LEVEL_BITS;
         further_levels <= 2 && 1UL << shift >= PAGE_SIZE && table >= HOST_BASE;
         shift -= LEVEL_BITS) {
        u64 pte = *(const u64 *)pte_address(table, address, shift), size = 1UL << shift;
        if (!(pte & PTE_VALID) || pte & PTE_LEAF) {
            *found = (struct entry){pte + (page_in(address % size) >> 2), size - address % size};
            return;
        }
        table = pte_target(pte);
    }
}

struct entry entry_for(const struct enclave *enclave, u64 address) {
    struct entry found = {};
    run_on_normal(walk, (u64)&found,
                  enclave == this_hart()->enclave ? context_satp() : instance_of(enclave)->satp,
                  address);
    return found;
}

u64 offered_frames(const struct enclave *enclave, struct span pages) {
    const u64 needed = PTE_VALID | PTE_USER | PROT_WRITE << 1;
    u64 first = 0;
    for (u64 offset = 0; offset < pages.size;) {
        struct entry found = entry_for(enclave, pages.base + offset);
        first = offset ? first : pte_target(found.pte);
        if ((found.pte & needed) != needed || pte_target(found.pte) != first + offset)
            return 0;
        offset += found.rest;
    }
    /* A typed entry leads beyond RAM here. */
    return is_hosts_ram((struct span){first, pages.size}) ? first : 0;
}

/* Between the monitor's or the host's memory and one page of an enclave's. */
static bool copy_piece(struct named inside, void *outside, u64 size, bool stores) {
    u64 address = inside.address, offset = address % PAGE_SIZE;
    u64 pte = in_range(inside.party, address, size) ? entry_for(inside.party, address).pte : 0;
    struct tweaked place = {inside.party, view_through(pte, page_in(address)),
                            untyped(pte_target(pte))};
    u64 cause = CAUSE_AUTHENTICATION;
    if (!(pte & PTE_VALID) || !(place.view & (stores ? PROT_WRITE : PROT_READ)) ||
        (type_in(place.view) != RVAS_ENCLAVE && type_in(place.view) != RVAS_SHARED_CODE))
        cause = stores ? CAUSE_STORE_PAGE_FAULT : CAUSE_LOAD_PAGE_FAULT;
    else if (stores ? tweaked_write(place, offset, outside, size)
                    : tweaked_read(outside, place, offset, size))
        return true;
    if (inside.party == this_hart()->enclave)
        copy_faults[this_hart()->id] = (struct fault){cause, address};
    return false;
}

bool copy_virtual(struct named to, struct named from, u64 size) {
    if (!to.party && !from.party)
        return tweaked_read((void *)to.address, normal(from.address), 0, size);
    for (u64 piece; size; size -= piece, to.address += piece, from.address += piece) {
        u8 between[PAGE_SIZE]; /* since the two tweaks need different ranges */
        void *outside = !to.party     ? (void *)to.address
                        : !from.party ? (void *)from.address
                                      : between;
        piece = in_one_page(to.address, in_one_page(from.address, size));
        if ((from.party && !copy_piece(from, outside, piece, false)) ||
            (to.party && !copy_piece(to, outside, piece, true)))
            return false;
    }
    return true;
}

/* The host's page tables only say where to look. If they lie, the tweak does not hold. */
#include "monitor/core/pool.h"
#include "monitor/designs/servas/servas.h"

static struct fault copy_faults[MAX_HARTS];

struct fault take_copy_fault(void) {
    struct fault fault = copy_faults[this_hart()->id];
    if (fault.cause)
        copy_faults[this_hart()->id].cause = 0;
    return fault;
}

u64 entry_for(const struct enclave *enclave, u64 address) {
    struct thread *thread =
        enclave == this_hart()->enclave ? this_hart()->thread : enclave->threads[0];
    u64 table = root_in(*context_saved_satp(&thread->context));
    for (unsigned shift = TOP_LEVEL_SHIFT; 1UL << shift >= PAGE_SIZE; shift -= LEVEL_BITS) {
        if (!within(table, PAGE_SIZE, HOST_BASE, chunk_base(pool.capacity)))
            break;
        u64 pte = *(const u64 *)pte_address(table, address, shift);
        if (!(pte & PTE_VALID) || pte & PTE_LEAF)
            return pte + (page_in(address % (1UL << shift)) >> 2);
        table = pte_target(pte);
    }
    return 0;
}

/* Between the monitor's or the host's memory and one page of an enclave's. */
static bool copy_piece(struct named inside, void *outside, u64 size, bool stores) {
    u64 address = inside.address, offset = address % PAGE_SIZE;
    u64 pte = in_enclave_range(address, size) ? entry_for(inside.party, address) : 0;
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

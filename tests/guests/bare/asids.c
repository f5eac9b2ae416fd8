/* One upper-half address in two address spaces, with no fence between them. */
#include "bare.h"

#define UPPER 0xffffffc000000000
#ifndef SIZE
#define SIZE PAGE_SIZE
#endif

static u64 read_in(const u64 *root, u64 asid) {
    use_tables(root, asid);
    load(UPPER + 0x800);
    return loaded;
}

void test(void) {
    const u64 frames[] = {0xc0000000, 0x100000000};
    u64 *roots[2];
    for (u64 space = 0; space < 2; space++) {
        *(u64 *)(frames[space] + 0x800) = space + 1;
        roots[space] = new_table();
        map(roots[space], UPPER, frames[space], SIZE);
    }
    report("first", read_in(roots[0], 1));
    report("asid_bits", csr_read(satp) >> 44 & 1);
    report("second", read_in(roots[1], 2));
    __asm__ volatile("sfence.vma zero, %0" ::"r"(2) : "memory");
    report("first_after_fencing_second", read_in(roots[1], 1));
}

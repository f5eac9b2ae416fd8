/* A guest's page, seen through hypervisor loads: what each stage must allow, and which fences
 * reach it. The first of two frames holds 1, and the second 2. */
#include "bare.h"

#define GUEST_ROOT ((u64 *)0x80300000)
#define GUEST_FRAMES 0x10000000UL
#define PTE_EXECUTE 8
#define FENCE(funct7, first, second)                                                               \
    __asm__ volatile(".insn r 0x73, 0, " #funct7 ", x0, %z0, %z1" ::"rJ"(first), "rJ"(second)      \
                     : "memory")
#define hfence_vvma(address) FENCE(0x11, address, 0)
#define hfence_gvma(vmid) FENCE(0x31, 0, vmid)

/* Gives the trap's cause, and leaves the word in `loaded`. */
static u64 hlvx(void) {
    register u64 cause __asm__("a0");
    __asm__ volatile("lla t2, 1f; li a0, 0; .insn r 0x73, 4, 0x34, %1, %2, x3\n1:"
                     : "=&r"(cause), "=&r"(loaded)
                     : "r"(VIRTUAL)
                     : "t0", "t2", "memory");
    return cause;
}

static void map_for_guest(u64 address, u64 frame) {
    map(GUEST_ROOT, address, frame, PAGE_SIZE);
    *leaf_of(GUEST_ROOT, address) |= PTE_USER;
}

static void report_word(const char *name) { report(name, hlvx() ?: loaded); }

void test(void) {
    u64 *root = new_table();
    *(volatile u64 *)FRAMES = 1;
    *(volatile u64 *)(FRAMES + PAGE_SIZE) = 2;
    map(root, VIRTUAL, GUEST_FRAMES, PAGE_SIZE);
    GUEST_ROOT[2] = 0x80000000 >> 2 | PTE_ACCESSED_DIRTY | PTE_LEAF | PTE_USER | PTE_VALID;
    map_for_guest(GUEST_FRAMES, FRAMES);
    map_for_guest(GUEST_FRAMES + PAGE_SIZE, FRAMES + PAGE_SIZE);
    csr_write(0x280, SATP_SV39 | (u64)root / PAGE_SIZE);                   /* vsatp */
    csr_write(0x680, SATP_SV39 | 5UL << 44 | (u64)GUEST_ROOT / PAGE_SIZE); /* hgatp */
    csr_write(0x600, 1 << 8);                                              /* hstatus.SPVP */

    *leaf_of(GUEST_ROOT, GUEST_FRAMES) ^= PTE_EXECUTE;
    report("hlvx_without_second_stage_execute", hlvx());
    report("guest_physical_address_reported", csr_read(0x34b) == GUEST_FRAMES >> 2);
    *leaf_of(GUEST_ROOT, GUEST_FRAMES) ^= PTE_EXECUTE;
    hfence_gvma(0);
    report("hlvx_with_both", hlvx());

    map(root, VIRTUAL, GUEST_FRAMES + PAGE_SIZE, PAGE_SIZE);
    fence_all_pages();
    report_word("after_sfence");
    hfence_vvma(VIRTUAL + PAGE_SIZE);
    report_word("after_fencing_another_page");
    hfence_gvma(6);
    report_word("after_fencing_another_guest");
    hfence_vvma(VIRTUAL);
    report_word("after_hfence_vvma");

    map_for_guest(GUEST_FRAMES + PAGE_SIZE, FRAMES);
    report_word("before_hfence_gvma");
    hfence_gvma(5);
    report_word("after_hfence_gvma");
}

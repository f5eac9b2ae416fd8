#include "kernels.h"

#define KIND "tlb"

/* A line further each time, so that the loads hit in a small cache. */
#define ACROSS(size) ((size) + LINE)

static void small_pages(void) { use_paging(PAGE_SIZE); }
static void megapages(void) { use_paging(MEGAPAGE_SIZE); }

static void split_megapage(void) {
    megapages();
    protect(DATA, MEGAPAGE_SIZE / 2, PMP_ALL, PMP_ALL);
}

KERNEL(hits, small_pages, 256) { load_each(count, ACROSS(PAGE_SIZE), 8); }
KERNEL(page_misses, small_pages, 256) { load_each(count, ACROSS(PAGE_SIZE), 64); }
KERNEL(scattered_page_misses, small_pages, 256) { load_each(count, ACROSS(4 * PAGE_SIZE), 64); }
KERNEL(megapage_misses, megapages, 256) { load_each(count, ACROSS(MEGAPAGE_SIZE), 8); }
KERNEL(split_superpage, split_megapage, 256) { load_each(count, ACROSS(4 * PAGE_SIZE), 64); }

KERNEL(random_pages, small_pages, 512) {
    for (u64 state = 1; count--;) {
        state ^= state << 13, state ^= state >> 7, state ^= state << 17;
        (void)*(volatile u64 *)(DATA + state % 64 * ACROSS(PAGE_SIZE));
    }
}

/* These load from a page that was in the TLB when PMP changed, with no fence. A core that keeps
 * PMP's verdicts there traps in the second, and any other in the first. */
static void load_once(u64 rounds) {
    while (rounds--)
        __asm__ volatile(".option push; .option norvc; ld t0, (%0); .option pop"
                         :
                         : "r"(DATA)
                         : "t0", "t5", "t6");
}

static void change_rights(u64 before) {
    megapages();
    protect(DATA, MEGAPAGE_SIZE, before, PMP_ALL);
    run_as_supervisor(1, load_once);
    csr_write(pmpcfg0, csr_read(pmpcfg0) ^ PMP_ALL);
}
static void withdrawn(void) { change_rights(PMP_ALL); }
static void granted(void) { change_rights(0); }

KERNEL(cached_grant, withdrawn, 64) { load_once(count); }
KERNEL(cached_denial, granted, 64) { load_once(count); }

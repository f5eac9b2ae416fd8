/* Random seals, ranges and user code in sealed pages, for comparing the engines. */
#include "sealing.h"

enum { PAGES = 6, STEPS = 250, UNIT = 14, UNITS = 40 };

/* Some of its instructions straddle lines. What it stores leaves code as it was. */
extern const u8 routine[];
__asm__(".text; .balign 8; .option push; .option norvc; routine: .rept 40;"
        "ld t1, (a1); sd t1, (a1); addi a1, a1, 40; .half 0x0285 /* c.addi t0, 1 */;"
        ".endr; ecall; .option pop; .fill 4096, 1, 0");

static u64 any_page(void) { return VIRTUAL_PAGE(random_below(PAGES)); }

static void set_ranges(bool usual) {
    set_range(RVAS_MACHINE_RANGE, VIRTUAL, PAGES * PAGE_SIZE, 1, 2);
    set_range(RVAS_USER_RANGE, VIRTUAL_PAGE(4) + 3 * LINE, PAGE_SIZE, 3, 4);
    if (!usual && random_below(2))
        csr_write(RVAS_MACHINE_RANGE + RVAS_SID0, 5);
    else if (!usual)
        csr_write(RVAS_MACHINE_RANGE + RVAS_SIZE, random_below(PAGES * PAGE_SIZE));
}

static void seal_as_mapped(u64 page) { seal(USER, NO_FIELD, page, routine, PAGE_SIZE); }

/* By its physical address, as an enclave's page. */
static void seal_some_lines(void) {
    const u64 first = random_below(PAGE_SIZE / LINE) * LINE;
    const u64 size = (1 + random_below((PAGE_SIZE - first) / LINE)) * LINE;
    csr_write(RVAS_MACHINE_RANGE, FRAMES);
    seal(MACHINE, AS_ENCLAVE, PAGE(random_below(PAGES)) + first, routine + first, size);
    csr_write(RVAS_MACHINE_RANGE, VIRTUAL);
}

/* User code initialises all that it stores to, which may be itself. */
static void run_initialising(u64 code, u64 data) {
    csr_write(RVAS_STATUS, RVAS_INITIALISE);
    csr_write(mepc, code);
    OVERRIDDEN(USER, 0, AS_TYPE(RVAS_SHARED_CODE),
               "csrw mscratch, a1; mv a1, %[to]; lla t2, 1f; mret; 1: csrr a1, mscratch", data, 0,
               0);
    csr_write(RVAS_STATUS, 0);
}

void test(void) {
    static const u64 types[PAGES] = {RVAS_ENCLAVE, RVAS_ENCLAVE,     RVAS_SHARED_CODE,
                                     RVAS_ENCLAVE, RVAS_SHARED_DATA, RVAS_ENCLAVE};
    start_paging();
    set_ranges(true);
    for (u64 page = 0; page < PAGES; page++) {
        map_as(VIRTUAL_PAGE(page), PAGE(page), PTE_ANY_USE, types[page]);
        seal_as_mapped(VIRTUAL_PAGE(page));
    }
    u64 finished = 0;
    for (u64 step = 0; step < STEPS; step++) {
        const u64 choice = random_below(20), code = any_page() + random_below(UNITS) * UNIT;
        const u64 data = any_page() + random_below(PAGE_SIZE / (choice % 2 ? 8 : 64)) * 8;
        if (choice < 2)
            seal_as_mapped(any_page());
        else if (choice == 2)
            seal_some_lines();
        else if (choice == 3)
            run_initialising(code, random_below(2) ? data : code & -8UL);
        else if (choice < 7)
            set_ranges(choice > 4);
        else
            finished += !run(USER, code, choice == 7 ? data + 4 : data);
    }
    if (finished < STEPS / 20) /* it would compare little but traps */
        tohost = 3;
}

/* The Sspmp specification's SPMP. */
#include "spmp.h"

enum { SISELECT = 0x150, SIREG, SIREG2, SPMPEN = 0x183, MPMPDELEG = 0x316 };
enum { MISELECT = 0x350, MIREG, MIREG2, PMPCFG = 0x3a0, PMPADDR = 0x3b0, FIRST = 0x100 };
enum { L = 0x80, U = 0x100, SHARED = 0x200 };
static const u64 for_user = U, for_supervisor = 0;

static void set_entry(u64 index, u64 config, u64 address) {
    set(MISELECT, FIRST + index);
    set(MIREG, address);
    set(MIREG2, config);
}

static u64 read_entry(u64 index, u32 alias) {
    set(MISELECT, FIRST + index);
    return get(alias);
}

/* Entry 3 lets the code run. */
static void write_as_supervisor(u64 index, u32 alias, u64 value) {
    set_entry(3, R | X | NAPOT, napot(IMAGE, 4 << 20));
    run_csr(SUPERVISOR, SISELECT, true, FIRST + index);
    run_csr(SUPERVISOR, alias, true, value);
}

static void registers(void) {
    const u64 pool = get(MPMPDELEG);
    report("count.pool", pool);
    probe("reset.access", USER, FRAMES);
    set_page(0, U | R, FRAMES);
    set(SPMPEN, ~0UL);
    report("reset.entry", read_entry(0, MIREG2));
    report("reset.spmpen", get(SPMPEN));

    set(MPMPDELEG, 0);
    set(SPMPEN, ~0UL);
    report("count.enabled", get(SPMPEN));
    set_entry(0, 0, 0);
    set_entry(1, 0, 0);
    set_page(pool - 1, U | R | X, FRAMES);
    probe("count.last", USER, FRAMES);
    set_entry(pool - 1, 0, 0);
    set_page(pool, U | R, FRAMES);
    report("count.past_the_last", read_entry(pool, MIREG2));
    report("count.pmp_left", get(PMPADDR));
    set(MPMPDELEG, 127);
    report("count.most_pmpnum", get(MPMPDELEG));

    set(MPMPDELEG, 8);
    set(SPMPEN, ~0UL);
    set_entry(0, 0, ~0UL);
    report("grain.probed", get(MIREG));
    set_entry(0, ~0UL, 0);
    report("csr.all_ones", get(MIREG2));
    set_entry(0, U | W | X, 0);
    report("csr.write_without_read", get(MIREG2));
    set_entry(0, SHARED | R, 0);
    report("csr.shared_without_u", get(MIREG2));

    start_afresh();
    set_entry(3, U | SHARED | R | X | NAPOT, napot(IMAGE, 4 << 20));
    report("csr.sireg_from_user", run_csr(USER, SIREG, false, 0));
    report("csr.mireg_from_supervisor", run_csr(SUPERVISOR, MIREG, false, 0));
    report("csr.mpmpdeleg_from_supervisor", run_csr(SUPERVISOR, MPMPDELEG, false, 0));
    report("guest.csr", read_as_guest(SIREG));
}

static void enabling(void) {
    start_afresh();
    set_page(0, U | R, FRAMES);
    set_entry(1, 0, FRAMES >> 2);
    set_entry(2, U | ALLOW | TOR, PAGE(1) >> 2);
    probe("spmpen.all", USER, FRAMES);
    set(SPMPEN, 4);
    probe("spmpen.tor_alone", USER, FRAMES);
    set(SPMPEN, 0);
    probe("spmpen.none", USER, FRAMES);
    set(SPMPEN, ~0UL);
}

static void locks(void) {
    start_afresh();
    write_as_supervisor(0, SIREG, FRAMES >> 2);
    write_as_supervisor(1, SIREG, PAGE(1) >> 2);
    write_as_supervisor(1, SIREG2, L | U | R | TOR);
    write_as_supervisor(1, SIREG2, U | ALLOW | TOR);
    write_as_supervisor(1, SIREG, PAGE(2) >> 2);
    write_as_supervisor(0, SIREG, 0);
    probe("lock.access", USER, FRAMES);
    probe("lock.machine", MACHINE, FRAMES);
    report("lock.address", read_entry(1, MIREG) << 2);
    report("lock.address_below", read_entry(0, MIREG) << 2);
    set(SPMPEN, 0);
    report("lock.spmpen", get(SPMPEN));
    set(SPMPEN, ~0UL);
    set_entry(1, U | R | TOR, PAGE(2) >> 2);
    write_as_supervisor(1, SIREG2, U | ALLOW | TOR);
    probe("lock.cleared_by_machine", USER, PAGE(1));
}

static void paging(void) {
    start_afresh();
    set_page(0, U, FRAMES);
    probe("paging.bare", USER, FRAMES);
    map_for_user(new_table(), VIRTUAL, FRAMES, PAGE_SIZE);
    probe("paging.sv39", USER, VIRTUAL);
    protect(FRAMES, PAGE_SIZE, 0);
    fence_all_pages();
    probe("paging.sv39_and_pmp", USER, VIRTUAL);
}

/* It comes last, since PMP's locks stay. */
static void delegation(void) {
    start_afresh();
    set(PMPADDR + 4, PAGE(3) >> 2);
    set(MPMPDELEG, 4);
    report("delegation.inherited", read_entry(0, MIREG) << 2);
    set(PMPADDR + 4, FRAMES >> 2);
    report("delegation.as_pmp", get(PMPADDR + 4));

    write_as_supervisor(0, SIREG, napot(PAGE(1), PAGE_SIZE));
    write_as_supervisor(0, SIREG2, L | R | NAPOT);
    set_entry(3, 0, 0);
    set(PMPCFG, 0);
    set(MPMPDELEG, 127);
    report("delegation.reclaimed_config", get(PMPCFG) >> 32);
    probe("delegation.reclaimed_binds_machine", MACHINE, PAGE(1));

    set(PMPCFG, (u64)L << 56);
    set(MPMPDELEG, 8);
    report("delegation.above_a_lock", get(MPMPDELEG));
    set(MPMPDELEG, 7);
    report("delegation.at_a_lock", get(MPMPDELEG));
    set(MPMPDELEG, 4);
    report("delegation.below_a_lock", get(MPMPDELEG));
}

void test(void) {
    start_afresh();
    registers();
    start_afresh();
    permission_table('u', for_user);
    permission_table('s', for_supervisor);
    permission_table('b', SHARED | U);
    matching();
    enabling();
    locks();
    paging();
    delegation();
}

/* Nanhu's SPMP. */
#include "spmp.h"

enum { SWITCH = 0x19f, CONFIG = 0x1a0, ADDRESS = 0x1b0, S = 0x80 };
static const u64 for_user = 0, for_supervisor = S;

static void set_entry(u64 index, u64 config, u64 address) {
    const u32 csr = CONFIG + index / 8 * 2, shift = index % 8 * 8;
    const u64 others = get(csr) & ~(0xffUL << shift);
    set(csr, others);
    set(ADDRESS + index, address);
    set(csr, others | config << shift);
}

static void registers(void) {
    report("reset.switch", get(SWITCH));
    report("reset.config", get(CONFIG));
    probe("reset.access", USER, FRAMES);
    set(SWITCH, ~0UL);
    report("csr.switch", get(SWITCH));

    u64 count = 0;
    while (get(ADDRESS + count) != ABSENT)
        count++;
    report("count.entries", count);
    set_page(count - 1, R | X, FRAMES);
    probe("count.last", USER, FRAMES);
    set_entry(count - 1, 0, 0);

    set(ADDRESS, ~0UL);
    report("grain.probed", get(ADDRESS));
    set_entry(0, S, FRAMES >> 2);
    set(ADDRESS, 0);
    report("csr.address_under_s", get(ADDRESS));
    report("csr.odd_config", get(CONFIG + 1));

    set_entry(0, S | R | X | NAPOT, napot(IMAGE, 4 << 20));
    report("csr.from_supervisor", run_csr(SUPERVISOR, SWITCH, true, 0));
    report("csr.switch_after_that", get(SWITCH));
    report("csr.from_user", run_csr(USER, SWITCH, true, 1));
    set(SWITCH, 1);
    report("guest.csr", read_as_guest(SWITCH));
}

static void paging(void) {
    start_afresh();
    u64 *root = new_table();
    map_for_user(root, VIRTUAL, FRAMES, PAGE_SIZE);
    map(root, VIRTUAL + PAGE_SIZE, PAGE(1), PAGE_SIZE);
    set_page(0, R | X, FRAMES);
    probe("walk.no_match", USER, VIRTUAL);
    set_entry(3, R | NAPOT, napot(IMAGE, 4 << 20));
    fence_all_pages();
    probe("walk.user_rule_without_sum", USER, VIRTUAL);
    set_sum(true);
    fence_all_pages();
    probe("walk.user_rule_with_sum", USER, VIRTUAL);
    probe("walk.both_refuse", USER, VIRTUAL + PAGE_SIZE);
    set_entry(3, S | R | NAPOT, napot(IMAGE, 4 << 20));
    fence_all_pages();
    probe("walk.supervisor_rule", USER, VIRTUAL);

    set_page(0, ALLOW, FRAMES);
    fence_all_pages();
    probe("kept.granted", USER, VIRTUAL);
    set_page(0, 0, FRAMES);
    probe("kept.after_closing", USER, VIRTUAL);
    fence_page(VIRTUAL);
    probe("kept.after_its_fence", USER, VIRTUAL);
    set(SWITCH, 0);
    probe("kept.after_switching_off", USER, VIRTUAL);
    fence_all_pages();
    probe("kept.after_a_full_fence", USER, VIRTUAL);
    set(SWITCH, 1);

    set_page(0, ALLOW, FRAMES);
    set_sum(false);
    fence_all_pages();
    probe("kept.refilled_without_sum", USER, VIRTUAL);
    set_page(0, S | R | W, FRAMES);
    fence_all_pages();
    probe("kept.supervisor_rule", USER, VIRTUAL);
}

/* Each goes round often enough for the fast engine to settle its page. */
extern const char reader[], writer[];
__asm__(".macro often name, access\n"
        "\\name: li t1, 100\n"
        "1: \\access t0, (a1); addi t1, t1, -1; bnez t1, 1b; ecall\n"
        ".endm\n"
        ".text; often reader, ld; often writer, sd");

/* A user-mode enclave, with a segment that changes hands in part of a megapage. */
static void enclave(void) {
    const u64 segment = FRAMES + (2 << 20);
    start_afresh();
    u64 *root = new_table();
    map_for_user(root, IMAGE, IMAGE, 2 << 20);
    map_for_user(root, VIRTUAL, segment, 2 << 20);
    set_sum(true);
    set_entry(0, ALLOW | NAPOT, napot(IMAGE, 4 << 20));
    const struct {
        u64 rights;
        const char *load, *store;
    } turns[] = {{R | W, "enclave.owner_load", "enclave.owner_store"},
                 {R, "enclave.reader_load", "enclave.reader_store"},
                 {0, "enclave.other_load", "enclave.other_store"}};
    for (unsigned turn = 0; turn < 3; turn++) {
        set_page(1, turns[turn].rights, segment);
        fence_all_pages();
        report(turns[turn].load, run(USER, (u64)reader, VIRTUAL));
        report(turns[turn].store, run(USER, (u64)writer, VIRTUAL));
    }
    set_page(1, R | W, segment);
    fence_all_pages();
    run(USER, (u64)reader, VIRTUAL);
    report("enclave.past_the_segment", run(USER, (u64)reader, VIRTUAL + PAGE_SIZE));
    set(SWITCH, 0);
    fence_all_pages();
    report("enclave.switched_off", run(USER, (u64)writer, VIRTUAL + PAGE_SIZE));
}

void test(void) {
    start_afresh();
    registers();
    start_afresh();
    permission_table('u', for_user);
    permission_table('s', for_supervisor);
    matching();
    paging();
    enclave();
}

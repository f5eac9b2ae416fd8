/* Probes, and the tests of address matching, for both variants of SPMP. A CSR that the hart lacks
 * reads as ABSENT, so a guest runs to its end with any number of entries. */
#pragma once

#include "modes.h"

enum { R = 1, W = 2, X = 4 };
#define IMAGE 0x80000000UL /* 4 MiB, with the page tables */

/* Each variant has its own. The first kind of rule is for user mode, the second for supervisor. */
static void set_entry(u64 index, u64 config, u64 address);
static const u64 for_user, for_supervisor;

static void put_outcome(char allowed, u64 cause, u64 access_fault, u64 page_fault, u64 address) {
    const char refused = cause == access_fault ? '-' : cause == page_fault ? 'p' : '?';
    put(!cause ? allowed : csr_read(mtval) == address ? refused : '?');
}

/* Prints `name=rwx` for a load and a store of 8 bytes, and a fetch. In place of a letter, `-` is an
 * access fault and `p` a page fault, each of the access's own kind and with the address in mtval.
 */
static void probe(const char *name, enum mode mode, u64 address) {
    while (*name)
        put(*name++);
    put('=');
    put_outcome('r', ACCESS(mode, "ld", address), 5, 13, address);
    put_outcome('w', ACCESS(mode, "sd", address), 7, 15, address);
    put_outcome('x', run(mode, address, 0), 1, 12, address);
    put('\n');
}

static void set_sum(bool sum) {
    csr_clear(mstatus, STATUS_SUM);
    csr_set(mstatus, sum ? STATUS_SUM : 0);
}

static void set_page(u64 index, u64 config, u64 page) {
    set_entry(index, config | NAPOT, napot(page, PAGE_SIZE));
}

/* Entries 0 to 3 are all that a test leaves behind. */
static void start_afresh(void) {
    for (int index = 3; index >= 0; index--)
        set_entry(index, 0, 0);
    for (u64 offset = 0; offset < 4 * PAGE_SIZE; offset += 8)
        *(volatile u64 *)(FRAMES + offset) = ECALL;
    protect(FRAMES, PAGE_SIZE, ALLOW);
    set_sum(false);
    csr_write(satp, 0);
    fence_all_pages();
    fence_code();
}

static void map_for_user(u64 *root, u64 address, u64 frame, u64 size) {
    map(root, address, frame | PTE_USER << 2, size); /* which shifts the bit into place */
    use_tables(root, 0);
    fence_all_pages();
}

/* Names each line by `kind`, the rule's R, W and X, the mode and SUM, as in `s.110.U0`. */
static void permission_table(char kind, u64 config) {
    for (u64 given = 0; given < 8; given++) {
        set_page(0, config | given, FRAMES);
        for (u64 column = 0; column < 4; column++) {
            const enum mode mode = column / 2;
            const char name[] = {kind,
                                 '.',
                                 "01"[given & 1],
                                 "01"[given >> 1 & 1],
                                 "01"[given >> 2],
                                 '.',
                                 "US"[mode],
                                 "01"[column % 2],
                                 0};
            set_sum(column % 2);
            probe(name, mode, FRAMES);
        }
    }
}

static void matching(void) {
    start_afresh();
    probe("match.none_user", USER, FRAMES);
    probe("match.none_supervisor", SUPERVISOR, FRAMES);
    probe("match.none_machine", MACHINE, FRAMES);
    set_entry(0, for_user | ALLOW, napot(FRAMES, PAGE_SIZE));
    probe("match.off", USER, FRAMES);

    set_entry(0, for_user | ALLOW | NAPOT, napot(PAGE(2), 2 * PAGE_SIZE));
    probe("match.below_napot", USER, PAGE(2) - 8);
    probe("match.napot_start", USER, PAGE(2));
    probe("match.napot_end", USER, PAGE(4) - 8);
    probe("match.above_napot", USER, PAGE(4));

    set_entry(0, for_user | ALLOW | TOR, PAGE(1) >> 2);
    probe("match.tor_from_zero", USER, FRAMES);
    set_entry(0, 0, PAGE(1) >> 2);
    set_entry(1, for_user | ALLOW | TOR, PAGE(3) >> 2);
    probe("match.below_tor", USER, PAGE(1) - 8);
    probe("match.tor_start", USER, PAGE(1));
    probe("match.tor_end", USER, PAGE(3) - 8);
    probe("match.above_tor", USER, PAGE(3));
    set_entry(1, for_user | ALLOW | TOR, FRAMES >> 2);
    probe("match.backward_tor", USER, PAGE(1));

    set_page(0, for_user | R, PAGE(1));
    set_entry(1, for_user | ALLOW | NAPOT, napot(FRAMES, 4 * PAGE_SIZE));
    set_page(2, for_user, PAGE(2));
    probe("match.lower_entry_refuses", USER, PAGE(1));
    probe("match.lower_entry_allows", USER, PAGE(2));
    set_page(0, for_supervisor | R, PAGE(1));
    probe("match.lower_entry_is_another_modes", USER, PAGE(1));
    probe("match.machine", MACHINE, PAGE(1));

    set_entry(0, for_user | R | X | NA4, FRAMES >> 2);
    probe("grain.beside_na4", USER, FRAMES + 8);
    probe("grain.on_na4", USER, FRAMES);

    start_afresh();
    set_page(0, for_user | R | W, FRAMES);
    protect(FRAMES, PAGE_SIZE, R | X);
    probe("with_pmp.one_refuses", USER, FRAMES);
    set_page(0, for_user, FRAMES);
    protect(FRAMES, PAGE_SIZE, 0);
    probe("with_pmp.both_refuse", USER, FRAMES);
}

/* The cause when a guest's kernel reads a CSR. Entry 3 lets the code run. */
static u64 read_as_guest(u32 number) {
    set_entry(3, for_supervisor | ALLOW | NAPOT, napot(IMAGE, 4 << 20));
    csr_set(mstatus, 1UL << 39);
    return run_csr(SUPERVISOR, number, false, 0);
}

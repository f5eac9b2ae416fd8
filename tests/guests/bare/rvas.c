/* RVAS's CSRs, and which accesses a sealed line opens to. */
#include "sealing.h"

#define SPAN (4 * PAGE_SIZE)
#define PTE_GLOBAL 0x20
#define STATUS_MPV (1UL << 39)
enum { HGATP = 0x680, SID0 = 0x1111, SID1 = 0x2222 };

static u64 ecalls[PAGE_SIZE / 8];

static void put_outcome(char allowed, u64 cause, u64 address) {
    const char refused = cause == RVAS_EXCEPTION ? '!' : cause >= 12 && cause <= 15 ? 'p' : '?';
    put(!cause ? allowed : csr_read(mtval) == address ? refused : '?');
}

/* Prints `name=rwax` for a load, a store, an AMO and a fetch. In place of a letter, `!` is the
 * authentication exception and `p` a page fault, each with the address in mtval. */
static void probe(const char *name, enum mode mode, u64 address) {
    while (*name)
        put(*name++);
    put('=');
    put_outcome('r', ACCESS(mode, "ld", address), address);
    put_outcome('w', ACCESS(mode, "sd", address), address);
    put_outcome('a', ACCESS(mode, "amoor.d zero,", address), address);
    put_outcome('x', run(mode, address, 0), address);
    put('\n');
}

static void set_enclave(u64 base, u64 size, u64 sid0, u64 sid1) {
    set_range(RVAS_MACHINE_RANGE, base, size, sid0, sid1);
}

/* Page 0 gets this type, by its physical address. Page 1 is normal. */
static void start_with(u64 type) {
    set_range(RVAS_USER_RANGE, 0, 0, 0, 0);
    set_range(RVAS_SUPERVISOR_RANGE, 0, 0, 0, 0);
    set_enclave(PAGE(0), SPAN, SID0, SID1);
    seal(MACHINE, AS_USER(RVAS_IN_MACHINE_RANGE, type), PAGE(0), ecalls, PAGE_SIZE);
    seal(MACHINE, NO_FIELD, PAGE(1), ecalls, PAGE_SIZE);
    set_enclave(VIRTUAL, SPAN, SID0, SID1);
    map_as(VIRTUAL, PAGE(0), PTE_ANY_USE, type);
    map_as(VIRTUAL_PAGE(1), PAGE(1), PTE_ANY_USE, RVAS_NORMAL);
}

/* Which modes may write a CSR, with a bit for each. */
static u64 writers_of(u32 number) {
    return !run_csr(USER, number, true, 0) | !run_csr(SUPERVISOR, number, true, 0) << 1 |
           !run_csr(MACHINE, number, true, 0) << 2;
}

static u64 bits_kept(u32 number) {
    set(number, ~0UL << 41 | ~0UL >> 24); /* all but the bit that enables an override */
    const u64 kept = get(number);
    set(number, 0);
    return kept;
}

static void csrs(void) {
    static const u32 numbers[] = {0x801, 0x802, 0x803, 0x804, 0x5c0, 0x5c1, 0x5c2, 0x5c3, 0x7c0,
                                  0x7c1, 0x7c2, 0x7c3, 0x7c5, 0x7cf, 0x7d9, 0xfc0, 0};
    for (const u32 *number = numbers; *number; number++) {
        char name[] = "modes.000", kept[] = "holds.000";
        for (int digit = 0; digit < 3; digit++)
            name[8 - digit] = kept[8 - digit] = "0123456789abcdef"[*number >> 4 * digit & 15];
        report(name, writers_of(*number));
        report(kept, bits_kept(*number));
    }
    report("key.second_half", get(RVAS_CPU_KEY + 1));
    report("key.from_supervisor", run_csr(SUPERVISOR, RVAS_CPU_KEY, false, 0));
    csr_write(medeleg, 1 << RVAS_EXCEPTION);
    report("delegation.kept", csr_read(medeleg));
}

static void select_bits(void) {
    const char *names[] = {"pte.54", "pte.55", "pte.56", "pte.57"};
    *(volatile u64 *)PAGE(1) = ECALL;
    for (u64 bit = 0; bit < 4; bit++) {
        map_as(VIRTUAL, PAGE(1), PTE_ANY_USE, 1 << bit);
        probe(names[bit], USER, VIRTUAL);
    }
    map_as(VIRTUAL, PAGE(1), PTE_ANY_USE, RVAS_NORMAL);
    root[1] ^= 1UL << 55;
    probe("pte.in_a_pointer", USER, VIRTUAL);
    root[1] ^= 1UL << 55;
    fence_all_pages();
}

/* Each changes one thing, and none fences a change of range. */
static void fields(void) {
    start_with(RVAS_ENCLAVE);
    probe("field.same", USER, VIRTUAL);
    probe("field.last_word", USER, VIRTUAL_PAGE(1) - 8);
    probe("field.normal_page_in_range", USER, VIRTUAL_PAGE(1));
    probe("field.machine_mode", MACHINE, PAGE(0));
    probe("field.another_mapping", USER, PAGE(0));
    csr_set(mstatus, STATUS_SUM);
    probe("field.privilege", SUPERVISOR, VIRTUAL);

    set_enclave(VIRTUAL, SPAN, SID0 ^ 1UL << 63, SID1);
    probe("field.session", USER, VIRTUAL);
    set_enclave(VIRTUAL - LINE, SPAN, SID0, SID1);
    probe("field.offset", USER, VIRTUAL);
    set_enclave(VIRTUAL, 0, SID0, SID1);
    probe("field.no_range", USER, VIRTUAL);
    probe("field.normal_page_in_no_range", USER, VIRTUAL_PAGE(1));
    set_range(RVAS_SUPERVISOR_RANGE, VIRTUAL, SPAN, SID0, SID1);
    probe("field.another_range", USER, VIRTUAL);
    set_enclave(VIRTUAL, SPAN, SID0, SID1);
    probe("field.one_more_range", USER, VIRTUAL);
    set_range(RVAS_SUPERVISOR_RANGE, 0, 0, 0, 0);
    probe("field.same_again", USER, VIRTUAL);

    map_as(VIRTUAL, PAGE(0), PTE_ANY_USE | PTE_GLOBAL, RVAS_ENCLAVE);
    probe("field.global", USER, VIRTUAL);
    map_as(VIRTUAL, PAGE(0), PTE_ANY_USE ^ PROT_EXEC << 1, RVAS_ENCLAVE);
    probe("field.not_executable", USER, VIRTUAL);
    map_as(VIRTUAL, PAGE(0), PTE_ANY_USE ^ PROT_WRITE << 1, RVAS_ENCLAVE);
    probe("field.not_writable", USER, VIRTUAL);
    map_as(VIRTUAL, PAGE(0), PTE_ANY_USE | PTE_HOLDS_FRAME, RVAS_ENCLAVE);
    probe("field.software_bit", USER, VIRTUAL);
    set_enclave(VIRTUAL, SPAN, SID0, SID0);
    map_as(VIRTUAL, PAGE(0), PTE_ANY_USE, RVAS_SHARED_CODE);
    probe("field.select_bits", USER, VIRTUAL);

    map_as(VIRTUAL_PAGE(2), PAGE(0), PTE_ANY_USE, RVAS_ENCLAVE);
    probe("field.moved_page", USER, VIRTUAL_PAGE(2));
    set_enclave(VIRTUAL_PAGE(2), SPAN, SID0, SID1);
    probe("field.moved_with_its_range", USER, VIRTUAL_PAGE(2));

    start_with(RVAS_ENCLAVE);
    seal(USER, AS_FLAGS(PTE_LEAF), VIRTUAL, ecalls, LINE);
    probe("field.user_bit", USER, VIRTUAL);
    seal(USER, AS_FLAGS(PTE_ANY_USE ^ PROT_READ << 1), VIRTUAL, ecalls, LINE);
    probe("field.read_bit", USER, VIRTUAL);
}

/* Reports a bit for each of these that the page's tweak has: SID0, and SID1's bits 15 and 16. */
static void sessions(const char *name, u64 type) {
    const u64 changes[][2] = {{1, 0}, {0, 1 << 15}, {0, 1 << 16}};
    u64 noticed = 0;
    start_with(type);
    for (u64 index = 0; index < 3; index++) {
        set_enclave(VIRTUAL, SPAN, SID0 ^ changes[index][0], SID1 ^ changes[index][1]);
        noticed |= (ACCESS(USER, "ld", VIRTUAL) == RVAS_EXCEPTION) << index;
    }
    report(name, noticed);
}

/* Reports a bit for each mode whose base or SID0 the tweak has, as in the range map. */
static void precedence(const char *name, u64 map) {
    const u32 firsts[] = {RVAS_USER_RANGE, RVAS_SUPERVISOR_RANGE, RVAS_MACHINE_RANGE};
    u64 noticed[2] = {0, 0};
    start_with(RVAS_ENCLAVE);
    for (u64 mode = 0; mode < 3; mode++) {
        set(firsts[mode] + RVAS_BASE, VIRTUAL - PAGE_SIZE);
        set(firsts[mode] + RVAS_SIZE, map >> mode & 1 ? SPAN : 0);
    }
    seal(USER, NO_FIELD, VIRTUAL, ecalls, LINE);
    for (u64 each = 0; each < 6; each++) {
        const u32 number = firsts[each / 2] + (each % 2 ? RVAS_SID0 : RVAS_BASE);
        set(number, get(number) + LINE);
        noticed[each % 2] |= (ACCESS(USER, "ld", VIRTUAL) == RVAS_EXCEPTION) << each / 2;
        set(number, get(number) - LINE);
    }
    report(name, noticed[0] == noticed[1] ? noticed[0] : 0);
}

/* One access after another, with no CSR write between them to make a simulator look again. */
static u64 load_both(u64 first, u64 second) {
    return OVERRIDDEN(USER, 0, 0, "ld t1, (%[to]); ld t1, (%[from])", first, second, 0);
}

static void edges(void) {
    const u64 edge = VIRTUAL + 5 * LINE;
    start_with(RVAS_ENCLAVE);
    report("edge.straddles_equal_lines", ACCESS(USER, "ld", edge - 4));
    report("edge.straddles_pages", ACCESS(USER, "ld", VIRTUAL_PAGE(1) - 4));
    report("edge.address_in_the_second_page", csr_read(mtval) - VIRTUAL);
    set_enclave(VIRTUAL, 5 * LINE, SID0, SID1);
    report("edge.inside_the_range", load_both(VIRTUAL, edge - 8));
    report("edge.past_the_range", load_both(edge - 8, edge));
    report("edge.straddles_the_range", ACCESS(USER, "ld", edge - 4));

    seal(USER, NO_FIELD, edge, ecalls, LINE);
    report("edge.straddles_two_that_open", ACCESS(USER, "ld", edge - 4));
    report("edge.past_the_normal_line", load_both(edge, edge + LINE));
    report("edge.store_straddles", ACCESS(USER, "sd", edge + LINE - 4));
    report("edge.word_under_that", *(volatile u64 *)(PAGE(0) + 6 * LINE - 8));

    const u64 split[] = {0x0073UL << 48}; /* the first half of an ecall */
    seal(USER, NO_FIELD, edge + LINE - 8, split, 8);
    report("edge.fetch_straddles", run(USER, edge + LINE - 2, 0));
    report("edge.address_of_that", csr_read(mtval) - edge);
}

/* Gives the trap, or else the word. */
static u64 read_as(u64 override, u64 address) {
    static u64 word;
    return OVERRIDDEN(MACHINE, override, 0, "ld t1, (%[from]); sd t1, (%[to])", (u64)&word, address,
                      0)
               ?: word;
}

static u64 write_as(u64 override, u64 address) {
    return OVERRIDDEN(MACHINE, 0, override, "sd %[end], (%[to])", address, 0, 42);
}

static void overrides(void) {
    const u64 monitor = AS_TYPE(RVAS_MONITOR) | AS_FLAGS((PROT_READ | PROT_WRITE) << 1);
    start_with(RVAS_ENCLAVE);
    report("override.one_field",
           OVERRIDDEN(SUPERVISOR, AS_PRIVILEGE(USER), 0, "ld t1, (%[to])", VIRTUAL, 0, 0));
    set_enclave(PAGE(0), 0, SID0, SID1);
    report("override.load", read_as(AS_ENCLAVE, PAGE(0)));
    report("override.not_enabled", read_as(AS_ENCLAVE ^ NO_FIELD, PAGE(0)));
    report("override.of_a_normal_line", read_as(AS_ENCLAVE, PAGE(1)));
    report("override.of_a_device", read_as(AS_ENCLAVE, 0x200bff8));
    report("override.store", write_as(AS_ENCLAVE, PAGE(0)));
    report("override.stored", read_as(AS_ENCLAVE, PAGE(0)));
    report("override.store_under_the_loads",
           OVERRIDDEN(MACHINE, AS_ENCLAVE, 0, "sd zero, (%[to])", PAGE(0), 0, 0));
    report("override.fetch",
           OVERRIDDEN(MACHINE, AS_ENCLAVE, AS_ENCLAVE, "jr %[to]", PAGE(0) + 8, 0, 0));

    report("initialise.off", write_as(monitor, PAGE(1)));
    csr_write(RVAS_STATUS, RVAS_INITIALISE);
    report("initialise.without_override", write_as(0, PAGE(0)));
    report("initialise.load", read_as(monitor, PAGE(1)));
    report("initialise.device", write_as(monitor, 0x2004000));
    report("initialise.on", write_as(monitor, PAGE(1) + 8));
    report("initialise.again", write_as(monitor, PAGE(1) + 16));
    report("initialise.stored", read_as(monitor, PAGE(1) + 8));
    report("initialise.rest_of_the_line", read_as(monitor, PAGE(1)));
    report("initialise.old_tweak", read_as(0, PAGE(1)));
    report("initialise.next_line", read_as(0, PAGE(1) + LINE));
    report("initialise.monitors_line_for_user",
           OVERRIDDEN(USER, monitor, 0, "ld t1, (%[to])", PAGE(1), 0, 0));

    /* First in a page of one tweak, then in a page of two. */
    const char *names[] = {"initialise.between_loads", "initialise.between_loads_again"};
    for (u64 line = 0; line < 2; line++)
        report(names[line],
               OVERRIDDEN(MACHINE, 0, monitor, "ld t1, (%[to]); sd t1, (%[to]); ld t1, (%[to])",
                          PAGE(2) + line * LINE, 0, 0));

    /* The store completes, and the next fetch fails. */
    static const u32 own_line[] = {0x00033023 /* sd zero, (t1) */, 0x13 /* nop */, ECALL, 0};
    seal(MACHINE, 0, PAGE(3), own_line, sizeof own_line);
    csr_write(RVAS_STATUS, RVAS_INITIALISE);
    report("initialise.running_code",
           OVERRIDDEN(MACHINE, 0, monitor, "mv t1, %[to]; jr t1", PAGE(3), 0, 0));
    report("initialise.where_that_stops", csr_read(mepc) - PAGE(3));
    csr_write(RVAS_STATUS, 0);
}

static void page_tables(void) {
    static u64 saved[LINE / 8];
    start_with(RVAS_ENCLAVE);
    u64 *leaf = leaf_of(root, VIRTUAL);
    __builtin_memcpy(saved, leaf, LINE);
    seal(MACHINE, AS_TYPE(RVAS_MONITOR), (u64)leaf, saved, LINE);
    probe("table.sealed", USER, VIRTUAL);
    seal(MACHINE, NO_FIELD, (u64)leaf, saved, LINE);
    fence_all_pages();
    probe("table.normal_again", USER, VIRTUAL);
}

static u64 load_as_guest(void) {
    __asm__ volatile(".insn r 0x73, 0, 0x31, x0, x0, x0" ::: "memory"); /* hfence.gvma */
    csr_set(mstatus, STATUS_MPV);
    return ACCESS(USER, "ld", PAGE(1));
}

static void second_stage(void) {
    u64 *table = (u64 *)0x80300000;
    start_with(RVAS_ENCLAVE);
    table[2] = root[2];
    csr_set(mstatus, STATUS_MPV);
    report("guest.csr", run_csr(USER, RVAS_USER_RANGE, false, 0));
    set(HGATP, SATP_SV39 | (u64)table / PAGE_SIZE);
    report("guest.normal_table", load_as_guest());
    seal(MACHINE, AS_TYPE(RVAS_MONITOR), (u64)table, root, LINE);
    report("guest.sealed_table", load_as_guest());
    csr_write(0x280, csr_read(satp)); /* vsatp */
    report("guest.sealed_table_under_a_walk", load_as_guest());
}

void test(void) {
    for (u64 index = 0; index < PAGE_SIZE / 8; index++)
        ecalls[index] = ECALL;
    protect(FRAMES, PAGE_SIZE, ALLOW);
    csrs();
    start_paging();
    select_bits();
    if (get(RVAS_STATUS) == ABSENT)
        return;
    fields();
    sessions("session.neither", RVAS_MONITOR);
    sessions("session.enclave", RVAS_ENCLAVE);
    sessions("session.shared_code", RVAS_SHARED_CODE);
    sessions("session.shared_data", RVAS_SHARED_DATA);
    precedence("precedence.all", 7);
    precedence("precedence.without_user", 6);
    precedence("precedence.machine", 4);
    edges();
    overrides();
    page_tables();
    if (get(HGATP) != ABSENT)
        second_stage();
}

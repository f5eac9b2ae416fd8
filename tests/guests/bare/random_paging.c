/* Random page tables and PMP entries, always fenced, and random accesses through them from every
 * privilege level. Prints what each access gives, for comparing simulators. SEED and WIDEST, the
 * greatest paging mode, come from the build. */
#include "bare.h"

#ifndef SEED
#define SEED 0
#define WIDEST 8
#endif

#define TABLES 0x80200000UL       /* first-stage tables */
#define GUEST_TABLES 0x80210000UL /* the second stage's root, and then its other tables */
#define DATA 0x100000000UL        /* a GiB, which every leaf points into if it points at RAM */
#define NOWHERE 0x4000000000UL
#define ECALL_OFFSET 0x800

#define VSSTATUS 0x200
#define VSATP 0x280
#define HSTATUS 0x600
#define HGATP 0x680
#define MTINST 0x34a
#define MTVAL2 0x34b
#define READ(number) csr_read(number)
#define WRITE(number, value) csr_write(number, value)

enum { TABLES_A_LEVEL = 3, LEVELS = 5, ROUNDS = 120, ACCESSES = 40 };
enum { R = 2, W = 4, X = 8, U = 16, G = 32, A = 64, D = 128 };
enum { MPRV = 1 << 17, MXR = 1 << 19 };
#define MPV (1UL << 39)
#define GVA (1UL << 38)

static u64 state = SEED, next_guest_table;
static char output[1 << 19];
static u64 output_size;

static u64 below(u64 bound) { return next_random(&state) % bound; }
static bool one_in(u64 count) { return below(count) == 0; }

static void print(u64 number, char ending) {
    for (int shift = (63 - __builtin_clzl(number | 1)) & ~3; shift >= 0; shift -= 4)
        output[output_size++] = "0123456789abcdef"[number >> shift & 15];
    output[output_size++] = ending;
}

static u64 data_page(void) { return DATA + below(3) * MEGAPAGE_SIZE + below(3) * PAGE_SIZE; }
static u64 table_at(u64 level, u64 index) {
    return TABLES + (level * TABLES_A_LEVEL + index) * PAGE_SIZE;
}

/* Mostly as given, and now and then with any one bit flipped, or a reserved one set. */
static u64 entry(u64 target, u64 flags) {
    if (one_in(8))
        flags ^= 1 << below(8);
    if (one_in(100))
        flags ^= 1UL << (54 + below(10));
    return (one_in(60) ? NOWHERE : target) >> 2 | (flags & ~(u64)G);
}

static u64 leaf(u64 target, u64 user) {
    static const u8 rights[] = {R | W | X, R | W | X, R | W | X, R | W, R | X, R, X};
    return entry(target, PTE_VALID | A | D | user | rights[below(COUNT_OF(rights))]);
}

static void build_first_stage(void) {
    static const u16 slots[] = {0, 1, 2, 3, 511};
    for (u64 level = 0; level < LEVELS; level++) {
        for (u64 index = 0; index < TABLES_A_LEVEL * COUNT_OF(slots); index++) {
            u64 *table = (u64 *)table_at(level, index % TABLES_A_LEVEL);
            u64 alignment = one_in(10) ? PAGE_SIZE : PAGE_SIZE << (LEVEL_BITS * min(level, 2));
            bool points = level > 0 && !one_in(level > 2 ? 30 : 4);
            table[slots[index / TABLES_A_LEVEL]] =
                points ? entry(table_at(level - 1, below(TABLES_A_LEVEL)), PTE_VALID)
                       : leaf(align_down(data_page(), alignment), one_in(2) ? U : 0);
        }
    }
}

/* An entry for the guest physical addresses from `base`, with whatever tables it needs. */
static u64 second_stage_entry(u64 base, unsigned level) {
    if (level == 0 || (level <= 2 && one_in(3)))
        return leaf(level == 0 && base >= DATA && one_in(2) ? data_page() : base, U);
    u64 *table = (u64 *)(next_guest_table += PAGE_SIZE);
    for (u64 slot = 0; slot < 16; slot++) {
        u64 part = base + (slot << (12 + LEVEL_BITS * (level - 1)));
        bool used = level > 3    ? slot == 0
                    : level == 3 ? slot == 2 || slot == 4
                                 : slot < 3 || (level == 1 && base == TABLES);
        table[slot] = used ? second_stage_entry(part, level - 1) : 0;
    }
    return entry((u64)table, PTE_VALID);
}

static u64 random_mode(void) { return one_in(6) ? 0 : 8 + below(WIDEST - 7); }

static u64 random_satp(void) {
    u64 mode = random_mode();
    return mode ? mode << 60 | table_at(mode - 6, below(TABLES_A_LEVEL)) / PAGE_SIZE : 0;
}

static u64 build_second_stage(void) {
    u64 mode = random_mode(), *root = (u64 *)GUEST_TABLES;
    next_guest_table = GUEST_TABLES + 3 * PAGE_SIZE;
    root[0] = mode > 8 ? second_stage_entry(0, mode - 6) : 0;
    root[2] = mode == 8 ? second_stage_entry(2UL << 30, 2) : 0;
    root[4] = mode == 8 ? second_stage_entry(DATA, 2) : 0;
    return mode ? mode << 60 | GUEST_TABLES / PAGE_SIZE : 0;
}

static u64 random_pmp_address(void) {
    u64 page = one_in(3) ? TABLES + below(32) * PAGE_SIZE : data_page();
    static const u64 sizes[] = {8, 16, PAGE_SIZE, PAGE_SIZE, 2 * PAGE_SIZE, MEGAPAGE_SIZE};
    u64 size = sizes[below(COUNT_OF(sizes) - (page < DATA))];
    return napot(align_down(page, size), size);
}

static void program_pmp(void) {
    u64 configs = one_in(15) ? 0 : (u64)(ALLOW | NAPOT) << 56;
    for (u64 index = 0; index < 7; index++) {
        static const u8 modes[] = {0, 0, 0, 0, 0, NAPOT, NAPOT, NAPOT, NA4, TOR};
        static const u8 rights[] = {0, 1, 3, 4, 5, 7, 7, 7};
        u64 mode = modes[below(COUNT_OF(modes) - (index == 0))];
        configs |= (mode | rights[below(COUNT_OF(rights))]) << 8 * index;
    }
    csr_write(pmpaddr0, random_pmp_address());
    csr_write(pmpaddr1, random_pmp_address());
    csr_write(pmpaddr2, random_pmp_address());
    csr_write(pmpaddr3, random_pmp_address());
    csr_write(pmpaddr4, random_pmp_address());
    csr_write(pmpaddr5, random_pmp_address());
    csr_write(pmpaddr6, random_pmp_address());
    csr_write(pmpaddr7, ~0UL);
    csr_write(pmpcfg0, configs);
}

static void set_up_round(void) {
    csr_write(pmpcfg0, 0);
    build_first_stage();
    csr_write(satp, random_satp());
    WRITE(VSATP, random_satp());
    WRITE(HGATP, build_second_stage());
    program_pmp();
    fence_all_pages();
    __asm__ volatile(".insn r 0x73, 0, 0x31, x0, x0, x0" ::: "memory"); /* hfence.gvma */
    __asm__ volatile(".insn r 0x73, 0, 0x11, x0, x0, x0" ::: "memory"); /* hfence.vvma */
}

static u64 random_address(bool paged) {
    if (!paged)
        return one_in(10) ? NOWHERE << below(12) : data_page();
    u64 top = one_in(5) ? -1UL << 30 : below(4) << 30;
    return (top | (data_page() - DATA)) ^ (one_in(30) ? 1UL << (39 + below(25)) : 0);
}

/* start.S leaves a trap's cause in a0, and goes on at t2. */
#define TRY(code)                                                                                  \
    __asm__ volatile("lla t2, 1f; li a0, 0; csrs mstatus, %3\n" code "\ncsrc mstatus, %3\n"        \
                     "1: mv %0, a0"                                                                \
                     : "=&r"(cause), "+&r"(value)                                                  \
                     : "r"(address), "r"(borrow)                                                   \
                     : "a0", "t0", "t2", "memory")

static void try_an_access(void) {
    u64 kind = below(7), cause = 0, value = below(256), borrow = kind < 3 ? MPRV : 0;
    bool virtualised = kind > 3 || one_in(2);
    u64 address = random_address(virtualised ? READ(VSATP) : csr_read(satp));
    address += kind == 3 ? ECALL_OFFSET : one_in(8) ? PAGE_SIZE - 4 : 8 * below(3);
    csr_clear(mstatus, STATUS_MPP | STATUS_SUM | MXR | MPV | GVA);
    csr_set(mstatus, below(2) * STATUS_MPP_SUPERVISOR | below(2) * STATUS_SUM | below(2) * MXR |
                         virtualised * MPV);
    WRITE(VSSTATUS, below(2) * STATUS_SUM | below(2) * MXR);
    WRITE(HSTATUS, below(2) << 8);
    switch (kind) {
    case 0: TRY("ld %1, (%2)"); break;
    case 1: TRY("sd %1, (%2)"); break;
    case 2: TRY("amoadd.d %1, %1, (%2)"); break;
    case 3: TRY("csrw mepc, %2; mret"); break;
    case 4: TRY(".insn r 0x73, 4, 0x36, %1, %2, x0"); break; /* hlv.d */
    case 5: TRY(".insn r 0x73, 4, 0x37, x0, %2, %1"); break; /* hsv.d */
    default: TRY(".insn r 0x73, 4, 0x34, %1, %2, x3");       /* hlvx.wu */
    }
    print(kind, ' '), print(address, ' '), print(cause, ' ');
    if (cause) {
        print(csr_read(mtval), ' '), print(READ(MTVAL2), ' '), print(READ(MTINST), ' ');
        value = csr_read(mstatus) & (GVA | MPV);
    }
    print(value, '\n');
}

void test(void) {
    for (u64 page = 0; page < 9; page++) {
        u64 *words = (u64 *)(DATA + page / 3 * MEGAPAGE_SIZE + page % 3 * PAGE_SIZE);
        words[0] = words[1] = words[2] = words[511] = (u64)words + page;
        words[ECALL_OFFSET / 8] = 0x73;
    }
    fence_code();
    for (int round = 0; round < ROUNDS; round++) {
        set_up_round();
        for (int access = 0; access < ACCESSES; access++)
            try_an_access();
    }
    static volatile u64 call[8] __attribute__((aligned(64)));
    extern volatile u64 fromhost;
    call[0] = 64, call[1] = 1, call[2] = (u64)output, call[3] = output_size;
    fence_all();
    tohost = (u64)call;
    while (!fromhost) {
    }
}

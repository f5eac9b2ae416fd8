/* What the tests of RVAS share: ranges, typed pages, and sealing in the way of a monitor. */
#pragma once

#include <teesim/rvas.h>

#include "modes.h"

#define VIRTUAL_PAGE(index) (VIRTUAL + (index) * PAGE_SIZE)
#define LINE 64
#define PTE_ANY_USE (PTE_USER | PTE_LEAF)

#define FIELD(name, width, value) (((u64)(value) | ((1UL << (width)) - 1) << (width)) << (name))
#define NO_FIELD (1UL << RVAS_OVERRIDE_ENABLE)
#define AS_PRIVILEGE(mode) (NO_FIELD | FIELD(RVAS_OVERRIDE_PRIVILEGE, 2, mode))
#define AS_RANGES(map) (NO_FIELD | FIELD(RVAS_OVERRIDE_RANGES, 3, map))
#define AS_FLAGS(flags) (NO_FIELD | FIELD(RVAS_OVERRIDE_LOW_PTE, 10, flags))
#define AS_TYPE(type) (NO_FIELD | FIELD(RVAS_OVERRIDE_HIGH_PTE, 10, type))
#define AS_USER(map, type)                                                                         \
    (AS_PRIVILEGE(USER) | AS_RANGES(map) | AS_FLAGS(PTE_ANY_USE) | AS_TYPE(type))
#define AS_ENCLAVE AS_USER(RVAS_IN_MACHINE_RANGE, RVAS_ENCLAVE)

#define set_range(first, base, size, sid0, sid1)                                                   \
    ({                                                                                             \
        csr_write((first) + RVAS_BASE, base);                                                      \
        csr_write((first) + RVAS_SIZE, size);                                                      \
        csr_write((first) + RVAS_SID0, sid0);                                                      \
        csr_write((first) + RVAS_SID1, sid1);                                                      \
    })

/* Overrides reach the stack too, so they are on only inside `code`, whose trap this gives. The
 * last three arguments are its %[to], %[from] and %[end], and it may use t1. */
#define OVERRIDDEN(mode, loads, stores, code, first, second, third)                                \
    ({                                                                                             \
        set_previous_mode(mode);                                                                   \
        u64 one = (first), two = (second), three = (third);                                        \
        register u64 cause __asm__("a0") = 0;                                                      \
        __asm__ volatile("lla t2, 9f; csrw %[load_csr], %[load]; csrw %[store_csr], %[store];"     \
                         "csrs mstatus, %[mprv];" code "; csrc mstatus, %[mprv];"                  \
                         "9: csrw %[load_csr], zero; csrw %[store_csr], zero"                      \
                         : "+&r"(cause), [to] "+&r"(one), [from] "+&r"(two)                        \
                         : [end] "r"(three), [load] "r"((u64)(loads)), [store] "r"((u64)(stores)), \
                           [mprv] "r"(STATUS_MPRV), [load_csr] "i"(RVAS_LOAD_OVERRIDE),            \
                           [store_csr] "i"(RVAS_STORE_OVERRIDE)                                    \
                         : "t0", "t1", "t2", "memory");                                            \
        cause;                                                                                     \
    })

/* Copies with the initialise bit set. `to` is physical for machine mode, and else virtual. */
static inline u64 seal(enum mode mode, u64 override, u64 to, const void *from, u64 size) {
    csr_write(RVAS_STATUS, RVAS_INITIALISE);
    const u64 trap = OVERRIDDEN(mode, 0, override,
                                "1: ld t1, (%[from]); sd t1, (%[to]); addi %[from], %[from], 8;"
                                "addi %[to], %[to], 8; bltu %[to], %[end], 1b",
                                to, (u64)from, to + size);
    csr_write(RVAS_STATUS, 0);
    return trap;
}

static u64 *root;

static inline void map_as(u64 address, u64 frame, u64 flags, u64 type) {
    /* map() shifts these into place, and grants R, W and X. */
    map(root, address, frame | (flags | type << RVAS_TYPE_SHIFT) << 2, PAGE_SIZE);
    *leaf_of(root, address) &= flags | ~(u64)PTE_LEAF;
    fence_all_pages();
}

/* User mode can reach this program's image too, where it lies. */
static inline void start_paging(void) {
    root = new_table();
    map(root, 0x80000000, 0x80000000 | PTE_USER << 2, 1 << TOP_LEVEL_SHIFT);
    use_tables(root, 0);
    protect(FRAMES, PAGE_SIZE, ALLOW);
}

/* xorshift64*, seeded with the CPU key so that one build serves every seed. */
static inline u64 random_below(u64 bound) {
    static u64 state;
    state = state ?: 0x9e3779b97f4a7c15 * csr_read(RVAS_CPU_KEY);
    state ^= state >> 12;
    state ^= state << 25;
    state ^= state >> 27;
    return (state * 0x2545f4914f6cdd1d >> 32) % bound;
}

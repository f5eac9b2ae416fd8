/* Firmware that times one kernel for each thing that a TEE pays for, to compare a preset with its
 * core's RTL. Each kernel runs twice, and its line `metric KIND/NAME CYCLES` gives the second time.
 */
#pragma once

#include "common/paging/sv39.h"
#include "common/riscv.h"

#define DATA 0x80400000UL /* 16 MiB of free RAM */
#define LINE 64UL

enum { PMP_ALL = 7, PMP_NAPOT = 24 };

struct kernel {
    const char *name;
    void (*prepare)(void); /* in machine mode, before both runs; it may call use_paging() */
    void (*run)(u64 rounds);
    u64 rounds;
};

/* A file defines KIND first. */
#define KERNEL(name, prepare, rounds)                                                              \
    [[gnu::aligned(64)]] static void name(u64 count);                                              \
    [[gnu::used, gnu::section(".kernels")]] static const struct kernel kernel_##name = {           \
        KIND "/" #name, prepare, name, rounds};                                                    \
    static void name(u64 count)

/* `text` may use a1, which holds 1; a2, which points to itself in DATA; a3, which has 64 bits that
 * look random; and a4, a5, t0 to t4 and ft0 to ft3 as it likes. */
#define LOOP(name, prepare, rounds, text)                                                          \
    KERNEL(name, prepare, rounds) {                                                                \
        register u64 one __asm__("a1") = 1, data __asm__("a2") = DATA;                             \
        register u64 wide __asm__("a3") = 0x5851f42d4c957f2d;                                      \
        __asm__ volatile(".option arch, +d\nsd a2, (a2)\n.balign 16\n9:\n" text                    \
                         "\naddi %0, %0, -1\nbnez %0, 9b"                                          \
                         : "+r"(count), "+r"(one), "+r"(data), "+r"(wide)                          \
                         :                                                                         \
                         : "a4", "a5", "t0", "t1", "t2", "t3", "t4", "t5", "t6", "memory");        \
    }
#define REPEATED(name, prepare, text) LOOP(name, prepare, 32, ".rept 8\n" text "\n.endr")

/* In start.S. The handlers overwrite t5 and t6. */
void run_as_supervisor(u64 rounds, void (*run)(u64));
void skip_instruction(void); /* goes on four bytes after the trap */
void return_to_caller(void); /* goes on at ra */
void clear_interrupt(void);
void grant_megapage(void); /* points PMP entry 0 at the megapage in t4, fences it, and retries */

/* The kernel then runs in supervisor mode, with the firmware mapped at its own address, and DATA
 * in pages of this size. */
void use_paging(u64 page_size);

static inline u64 napot(u64 base, u64 size) { return (base + size / 2 - 1) >> 2; }

/* Entry 0 rules one range, entry 1 denies or allows the rest of DATA, and entry 2 allows all. */
static inline void protect(u64 base, u64 size, u64 rights, u64 rest) {
    csr_write(pmpaddr0, napot(base, size));
    csr_write(pmpaddr1, napot(DATA, 2 * MEGAPAGE_SIZE));
    csr_write(pmpaddr2, ~0UL);
    csr_write(pmpcfg0, (PMP_NAPOT | PMP_ALL) << 16 | (PMP_NAPOT | rest) << 8 | PMP_NAPOT | rights);
    fence_all_pages();
}

/* Loads from `count` places in DATA, `stride` apart, and from the first again after `places`. */
static inline void load_each(u64 count, u64 stride, u64 places) {
#pragma nounroll
    for (u64 index = 0; index < count; index++)
        (void)*(volatile u64 *)(DATA + (index & (places - 1)) * stride);
}

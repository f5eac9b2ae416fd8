/* Every kind of load and store at odd addresses, within a page and across two. */
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#include "check.h"

#define PAGE 4096
#define VALUE 0x8899aabbccddeeffUL

/* With registers that have compressed forms, and without. */
#define LOAD(op, reg, at)                                                                          \
    ({                                                                                             \
        register void *base __asm__("a0") = (at);                                                  \
        register uint64_t got __asm__(reg);                                                        \
        __asm__ volatile(op " %0, 0(%1)" : "=r"(got) : "r"(base) : "memory");                      \
        got;                                                                                       \
    })
#define STORE(op, reg, at)                                                                         \
    ({                                                                                             \
        memset((at) - 1, 0, 10);                                                                   \
        register void *base __asm__("a0") = (at);                                                  \
        register uint64_t given __asm__(reg) = VALUE;                                              \
        __asm__ volatile(op " %0, 0(%1)" ::"r"(given), "r"(base) : "memory");                      \
        !(at)[-1] ? bytes_at(at) : 0;                                                              \
    })
// NOLINTBEGIN(bugprone-macro-parentheses): a clobber is a bare string
#define COPY_FP(load, store, reg, at)                                                              \
    ({                                                                                             \
        register void *base __asm__("a0") = (at);                                                  \
        uint64_t got;                                                                              \
        __asm__ volatile(load " " reg ", 0(%1); fmv.x.d %0, " reg "; " store " " reg ", 8(%1)"     \
                         : "=&r"(got)                                                              \
                         : "r"(base)                                                               \
                         : reg, "memory");                                                         \
        got;                                                                                       \
    })
// NOLINTEND(bugprone-macro-parentheses)

static uint64_t bytes_at(const volatile uint8_t *at) {
    uint64_t value = 0;
    for (int index = 0; index < 8; index++)
        value |= (uint64_t)at[index] << 8 * index;
    return value;
}

#define EVERY_KIND(reg, fp, at)                                                                    \
    CHECK(STORE("sh", reg, at) == 0xeeff);                                                         \
    CHECK(STORE("sw", reg, at) == 0xccddeeff);                                                     \
    CHECK(STORE("sd", reg, at) == VALUE);                                                          \
    CHECK(LOAD("lh", reg, at) == 0xffffffffffffeeff);                                              \
    CHECK(LOAD("lhu", reg, at) == 0xeeff);                                                         \
    CHECK(LOAD("lw", reg, at) == 0xffffffffccddeeff);                                              \
    CHECK(LOAD("lwu", reg, at) == 0xccddeeff);                                                     \
    CHECK(LOAD("ld", reg, at) == VALUE);                                                           \
    CHECK(COPY_FP("flw", "fsw", fp, at) == 0xffffffffccddeeff);                                    \
    CHECK((uint32_t)bytes_at((at) + 8) == 0xccddeeff);                                             \
    CHECK(COPY_FP("fld", "fsd", fp, at) == VALUE && bytes_at((at) + 8) == VALUE)

static sigjmp_buf escape;
static void *volatile faulted_at;

static void on_signal(int signal, siginfo_t *info, void *context) {
    (void)context;
    faulted_at = info->si_addr;
    siglongjmp(escape, signal);
}

#define SIGNAL_OF(work)                                                                            \
    ({                                                                                             \
        int signal = sigsetjmp(escape, 1);                                                         \
        if (!signal)                                                                               \
            (void)(work);                                                                          \
        signal;                                                                                    \
    })

static uint8_t *fresh_pages(void) {
    return mmap(0, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static uint64_t through_sp(uint8_t *at) {
    uint64_t got = VALUE;
    __asm__ volatile("mv t1, sp; mv sp, %1; sd %0, 8(sp); lw %0, 8(sp); sd zero, 16(sp); mv sp, t1"
                     : "+r"(got)
                     : "r"(at)
                     : "t1", "memory");
    return got;
}

int main(void) {
    uint8_t *pages = fresh_pages();
    for (uint8_t *at = pages + PAGE - 17; at < pages + PAGE; at += 2) {
        EVERY_KIND("a3", "fa2", at);
        EVERY_KIND("t4", "ft11", at);
    }
    CHECK(through_sp(pages + 101) == 0xffffffffccddeeff && !bytes_at(pages + 117));

    /* Neither page is there yet, and then the second is closed. */
    CHECK(LOAD("ld", "a3", fresh_pages() + PAGE - 3) == 0);
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, 0), sigaction(SIGBUS, &action, 0);
    CHECK(SIGNAL_OF(__atomic_fetch_add((int *)(pages + 1), 1, __ATOMIC_SEQ_CST)) == SIGBUS);
    mprotect(pages + PAGE, PAGE, PROT_NONE);
    CHECK(SIGNAL_OF(LOAD("ld", "a3", pages + PAGE - 3)) == SIGSEGV && faulted_at == pages + PAGE);
    return 0;
}

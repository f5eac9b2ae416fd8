/* A digest of what each atomic returns and leaves, on both halves of a doubleword and on the whole.
 */
#define UART 0x10000000
#include "bare.h"

static u64 place;

// NOLINTBEGIN(bugprone-macro-parentheses): an asm takes its text bare
#define MIX(text, address)                                                                         \
    for (u64 round = 0; round < 8; round++) {                                                      \
        u64 old, operand = digest * 0x9e3779b97f4a7c15 + round;                                    \
        place = operand * 0x2545f4914f6cdd1d;                                                      \
        __asm__ volatile(text : "=&r"(old) : "r"(operand), "r"(address) : "t0", "memory");         \
        digest = (digest * 31 + old) * 31 + place;                                                 \
    }
// NOLINTEND(bugprone-macro-parentheses)

#define DIGEST(name, word, doubleword)                                                             \
    {                                                                                              \
        u64 digest = 1;                                                                            \
        MIX(word, &place) MIX(word, (u32 *)&place + 1) MIX(doubleword, &place);                    \
        report(name, digest);                                                                      \
    }
#define AMO(name) DIGEST(name, name ".w %0, %1, (%2)", name ".d %0, %1, (%2)")

void test(void) {
    AMO("amoswap") AMO("amoadd") AMO("amoand") AMO("amoor") AMO("amoxor");
    AMO("amomax") AMO("amomin") AMO("amomaxu") AMO("amominu");
    /* The second SC has no reservation. */
    DIGEST("lr_sc", "1: lr.w %0, (%2); sc.w t0, %1, (%2); bnez t0, 1b",
           "1: lr.d %0, (%2); sc.d t0, %1, (%2); bnez t0, 1b; sc.d %0, %0, (%2)");
}

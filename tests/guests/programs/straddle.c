/* Runs a load whose operand lies across two chunks, and with an argument, whose own bytes do too.
 */
#include <string.h>
#include <sys/mman.h>

#include "check.h"

#define CHUNK (2L << 20)

int main(int argc, char **argv) {
    (void)argv;
    /* NOLINTNEXTLINE(clang-analyzer-security.MmapWriteExec): it writes the code that it runs */
    char *memory = mmap(NULL, 4 * CHUNK, PROT_READ | PROT_WRITE | PROT_EXEC,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    const unsigned load_and_return[] = {0x00053503, 0x00008067}; /* ld a0, (a0); ret */
    char *code = memory + CHUNK - (argc > 1 ? 2 : 64), *operand = memory + 3 * CHUNK - 3;
    memcpy(code, load_and_return, sizeof load_and_return);
    __asm__ volatile("fence.i" ::: "memory");
    for (long value = 0x0102030405060708; value < 0x0102030405060708 + 50; value++) {
        __asm__ volatile("sd %0, (%1)" ::"r"(value), "r"(operand) : "memory");
        CHECK(((long (*)(char *))code)(operand) == value);
    }
    puts("done");
    return 0;
}

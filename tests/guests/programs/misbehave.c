/* Goes wrong in the way that its argument names. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"

__attribute__((noinline)) static void spin(void) {
    for (;;)
        __asm__ volatile("");
}

__attribute__((noinline)) static void write_to(volatile char *address) { *address = 1; }

int main(int argc, char **argv) {
    static volatile long words[2];
    const char *way = argc > 1 ? argv[1] : "";
    puts("started");
    fflush(stdout);
    if (strcmp(way, "null") == 0)
        write_to((char *)(long)argc);
    if (strcmp(way, "code") == 0)
        write_to((char *)main);
    if (strcmp(way, "illegal") == 0)
        __asm__ volatile("csrr zero, mstatus");
    if (strcmp(way, "misaligned-atomic") == 0)
        __asm__ volatile("amoadd.w zero, zero, (%0)" ::"r"((long)words + 1));
    if (strcmp(way, "abort") == 0)
        abort();
    if (strcmp(way, "spin") == 0)
        spin();
    while (strcmp(way, "count") == 0)
        words[0]++;
    if (strcmp(way, "deadlock") == 0)
        pause();
    if (strcmp(way, "overcommit") == 0)
        memset(mmap(NULL, 1L << 28, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0),
               1, 1L << 28);
    if (strcmp(way, "exhaust") == 0) {
        volatile char *memory = malloc(1L << 28);
        for (long offset = 0; memory && offset < 1L << 28; offset += 4096)
            memory[offset] = 1;
        puts(memory ? "touched" : "refused");
        free((void *)memory);
    }
    for (int mib = 0; strcmp(way, "flood") == 0 && mib < 17; mib++) {
        static char block[1 << 20];
        fwrite(memset(block, 'a' + mib, sizeof block), 1, sizeof block, stdout);
    }
    return 0;
}

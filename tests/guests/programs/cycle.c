/* Goes round as many chunks as its argument says, a thousand times. */
#include <sys/mman.h>

#include "check.h"

#define CHUNK (2L << 20)

int main(int argc, char **argv) {
    long chunks = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    volatile char *memory =
        mmap(NULL, chunks * CHUNK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    for (long step = 0; step < 1000 * chunks; step++)
        memory[step % chunks * CHUNK] = 1;
    return 0;
}

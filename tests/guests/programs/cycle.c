/* Goes round six chunks a thousand times. */
#include <sys/mman.h>

#include "check.h"

#define CHUNK (2L << 20)
#define CHUNKS 6

int main(void) {
    volatile char *memory =
        mmap(NULL, CHUNKS * CHUNK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    for (long step = 0; step < 1000 * CHUNKS; step++)
        memory[step % CHUNKS * CHUNK] = 1;
    return 0;
}

// Allocates, fills, grows and frees blocks of many sizes.
#include "unseen.h"

enum { BLOCKS = 64, ROUNDS = 350 };

static uint64_t work(void) {
    static uint8_t *blocks[BLOCKS];
    static size_t sizes[BLOCKS];
    uint64_t bytes = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
        unsigned at = random_below(BLOCKS);
        size_t size = 1 + random_below(16U << random_below(6));
        require(!blocks[at] || blocks[at][sizes[at] - 1] == at, "a block has been overwritten");
        if (round % 3) {
            free(blocks[at]);
            blocks[at] = NULL;
        }
        uint8_t *block = realloc(blocks[at], size);
        require(block != NULL, "out of memory");
        blocks[at] = memset(block, (int)at, size);
        bytes += sizes[at] = size;
    }
    return bytes;
}

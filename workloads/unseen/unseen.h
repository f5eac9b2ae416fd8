// Short programs that no value of a preset is fitted to. Each defines work(), which checks its own
// result. The region of interest ends only if that check has passed.
#pragma once

#include <string.h>

#include "../micro/timing.h"
#include "teesim/marks.h"

static uint64_t work(void);

static uint64_t seed = 1;
static inline uint32_t random_below(uint32_t bound) { return next_random(&seed) * bound >> 32; }

// Words of two or three syllables, with spaces between them. It ends in a zero.
static inline char *new_text(size_t bytes) {
    static const char syllables[][3] = {"ka", "to", "mi", "re", "su", "no", "la", "pe"};
    char *text = allocate(bytes + 8), *end = text;
    while (end < text + bytes) {
        for (unsigned left = 2 + random_below(2); left > 0; left--, end += 2)
            memcpy(end, syllables[random_below(COUNT_OF(syllables))], 2);
        *end++ = ' ';
    }
    text[bytes] = '\0';
    return text;
}

int main(void) {
    mark_region_begin();
    uint64_t result = work();
    mark_region_end();
    return printf("%llu\n", (unsigned long long)result) < 0;
}

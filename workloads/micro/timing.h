// For kernels that time themselves.
#pragma once

#include <sys/mman.h>

#include "../rv8/rv8.h"

static inline uint64_t cycles(void) {
    uint64_t count;
    __asm__ volatile("rdcycle %0" : "=r"(count)::"memory");
    return count;
}

static inline void report(const char *name, const char *unit, double value) {
    fprintf(stderr, "metric %s_%s %.3f\n", name, unit, value);
}

// malloc() would add a header, and calloc() a pass over the buffer.
static inline void *map_zeroes(size_t bytes) {
    void *buffer = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(buffer != MAP_FAILED, "out of memory");
    return buffer;
}

static inline uint64_t next_random(uint64_t *state) {
    return (*state = *state * 6364136223846793005U + 1442695040888963407U) >> 32;
}

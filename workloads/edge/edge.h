// What the application and its enclave agree on.
#pragma once

#include "../common/driver.h"

#include "teesim/sdk.h"

#define USAGE "calls|exceptions|buffers REPEATS"

// The first four of each are in the order of enum edge_direction, and do nothing.
enum { TIME_ENTRY = 4, TIME_OCALLS, TIME_OCALL_BUFFERS, TIME_EXCEPTIONS };

enum { SMALLEST = 1 << 10, LARGEST = 16 << 10, GAP = 4 << 10, BEYOND_THE_CACHES = 24 << 20 };

typedef long edge_call(unsigned long number, enum edge_direction direction, void *buffer,
                       size_t size);

static size_t repeats;

static inline long do_nothing(void *buffer, size_t size) {
    (void)buffer;
    return (long)size;
}

static inline void report_median(const char *name, double *samples) {
    qsort(samples, repeats, sizeof *samples, by_value);
    report(name, "cycles", samples[repeats / 2]);
    free(samples);
}

// Each call's data lies a gap past that of the one before. Gives where the next would.
static inline char *time_calls(const char *name, edge_call *call, enum edge_direction direction,
                               char *data, size_t size) {
    double *samples = allocate(repeats * sizeof *samples);
    for (size_t i = 0; i < repeats; i++, data += size ? size + GAP : 0) {
        uint64_t start = cycles();
        long result = call(direction, direction, data, size);
        samples[i] = (double)(cycles() - start);
        require(result == (long)size, "a call failed");
    }
    report_median(name, samples);
    return data;
}

static inline size_t bytes_for_buffers(void) { return 3 * repeats * (2 * LARGEST + 5 * GAP); }

// No instruction flushes the caches, so each call has data that none has touched since a sweep.
static inline void time_buffers(const char *kind, edge_call *call, char *data) {
    require(data != NULL, "the data does not fit; raise hyperenclave.buffer");
    edge_copy(data, NULL, bytes_for_buffers());
    volatile char *sweep = map_zeroes(BEYOND_THE_CACHES);
    for (size_t offset = 0; offset < BEYOND_THE_CACHES; offset += 64)
        sweep[offset] = 1;
    static const char *const names[] = {NULL, "in", "out", "both"};
    for (enum edge_direction direction = EDGE_IN; direction <= EDGE_IN_OUT; direction++) {
        for (size_t size = SMALLEST; size <= LARGEST; size *= 2) {
            char name[32];
            snprintf(name, sizeof name, "%s_%s_%zu", kind, names[direction], size);
            data = time_calls(name, call, direction, data, size);
        }
    }
}

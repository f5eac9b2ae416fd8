// Follows a ring of pointers backwards through a buffer, 64 bytes a step, in the manner of LMbench:
// first with loads alone, and then with a store to each place visited. Cycles a step.
#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier): for MAP_ANONYMOUS
#include "timing.h"

struct link {
    volatile struct link *next;
    uint64_t written, unused[6];
};

static volatile struct link *at;

static inline __attribute__((always_inline)) double chase(size_t steps, int writes) {
    volatile struct link *link = at;
    uint64_t start = cycles();
#pragma clang loop unroll_count(16)
    for (size_t step = 0; step < steps; step++) {
        volatile struct link *next = link->next;
        if (writes)
            link->written = start;
        link = next;
    }
    at = link;
    return (double)(cycles() - start) / (double)steps;
}

int main(int argc, char **argv) {
    const char *usage = "chase BYTES STEPS, with 64 bytes or more";
    if (argc != 3)
        exit_with_usage(usage);
    size_t count = parse_size(argv[1], usage) / sizeof *at, steps = parse_size(argv[2], usage);
    if (count == 0)
        exit_with_usage(usage);
    struct link *ring = map_zeroes(count * sizeof *ring);
    for (at = ring; at < ring + count; at++)
        at->next = (at == ring ? ring + count : at) - 1;

    at = ring;
    chase(count, 0);
    report("read", "cycles", chase(steps, 0));
    report("read_write", "cycles", chase(steps, 1));
    require(((size_t)(at - ring) + 2 * steps) % count == 0, "the ring is broken");
    printf("chase: %zu steps over %zu links\n", steps, count);
    return 0;
}

// Follows two rings of pointers through a buffer's lines: one in order, and one at random.
// Cycles a step.
#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier): for MAP_ANONYMOUS
#include "timing.h"

enum { SEQUENTIAL, RANDOM };

struct line {
    const volatile struct line *next[2];
    uint64_t unused[6];
};

static const volatile struct line *at;

static double walk(int order, size_t steps) {
    const volatile struct line *line = at;
    uint64_t start = cycles();
#pragma clang loop unroll_count(16)
    for (size_t step = 0; step < steps; step++)
        line = line->next[order];
    at = line;
    return (double)(cycles() - start) / (double)steps;
}

int main(int argc, char **argv) {
    const char *usage = "walk BYTES STEPS, with a power of two of 256 bytes or more";
    if (argc != 3)
        exit_with_usage(usage);
    size_t count = parse_size(argv[1], usage) / sizeof *at, steps = parse_size(argv[2], usage);
    if (count < 4 || count & (count - 1))
        exit_with_usage(usage);
    struct line *lines = map_zeroes(count * sizeof *lines);
    // The generator has a full period, so that ring too has every line.
    for (uint64_t index = 0, state = 0; index < count; state = ++index) {
        next_random(&state);
        lines[index].next[SEQUENTIAL] = &lines[(index + 1) % count];
        // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): a remainder of `count`
        lines[index].next[RANDOM] = &lines[state % count];
    }

    at = lines;
    walk(SEQUENTIAL, steps);
    report("sequential", "cycles", walk(SEQUENTIAL, steps));
    require(at == &lines[2 * steps % count], "the ring is broken");
    walk(RANDOM, steps);
    report("random", "cycles", walk(RANDOM, steps));
    printf("walk: %zu steps over %zu lines\n", steps, count);
    return 0;
}

// Finds the largest prime up to a limit with a bit sieve.
#include "rv8.h"

#include <stdbool.h>

enum { CHECKED_SAMPLES = 256 };

// NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): n never exceeds the limit
static bool is_marked(const uint64_t *sieve, size_t n) { return sieve[n / 64] >> n % 64 & 1u; }

static void mark_multiples(uint64_t *sieve, size_t limit, size_t step) {
    for (size_t n = 2 * step; n <= limit; n += step)
        if (!is_marked(sieve, n))
            sieve[n / 64] |= UINT64_C(1) << n % 64;
}

static void mark_composites(uint64_t *sieve, size_t limit, size_t thinning) {
    size_t step = 2;
    for (; step * step <= limit; step++)
        if (!is_marked(sieve, step))
            mark_multiples(sieve, limit, step);
    // The sieve is complete here. RV8 goes on with every larger step, and those widely spaced
    // probes are most of the benchmark.
    for (; step <= limit / 2; step += thinning)
        mark_multiples(sieve, limit, step);
}

static void check_by_trial_division(const uint64_t *sieve, size_t n) {
    bool composite = false;
    for (size_t divisor = 2; divisor * divisor <= n && !composite; divisor++)
        composite = n % divisor == 0;
    require(is_marked(sieve, n) == composite, "the sieve disagrees with trial division");
}

int main(int argc, char **argv) {
    const char *usage = "primes LIMIT [THINNING], where LIMIT is at least 2";
    if (argc != 2 && argc != 3)
        exit_with_usage(usage);
    size_t limit = parse_size(argv[1], usage);
    size_t thinning = argc == 3 ? parse_size(argv[2], usage) : 1;
    if (limit < 2)
        exit_with_usage(usage);

    uint64_t *sieve = allocate_zeroed((limit / 64 + 1) * sizeof *sieve);
    mark_composites(sieve, limit, thinning);
    size_t largest = limit;
    while (largest > 2 && is_marked(sieve, largest))
        largest--;

    for (size_t n = largest; n <= limit; n++)
        check_by_trial_division(sieve, n);
    for (size_t i = 0; i < CHECKED_SAMPLES; i++)
        check_by_trial_division(sieve, 2 + (limit - 2) * i / CHECKED_SAMPLES);

    printf("primes: the largest up to %zu is %zu\n", limit, largest);
    free(sieve);
    return 0;
}

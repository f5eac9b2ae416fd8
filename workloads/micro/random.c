// Increments words at random over one large buffer: the worst case for any cache of regions.
#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier): for MAP_ANONYMOUS
#include "timing.h"

enum { WORDS_IN_MIB = (1 << 20) / sizeof(uint64_t) };

static uint64_t *any_word(uint64_t *state, uint64_t *buffer, size_t words) {
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): a fraction of `words`
    return &buffer[next_random(state) * words >> 32];
}

int main(int argc, char **argv) {
    const char *usage = "random MIB ACCESSES, where MIB is below 32768";
    if (argc != 3)
        exit_with_usage(usage);
    size_t words = parse_size(argv[1], usage) * WORDS_IN_MIB, accesses = parse_size(argv[2], usage);
    if (words > UINT32_MAX)
        exit_with_usage(usage);
    uint64_t *buffer = map_zeroes(words * sizeof *buffer);

    uint64_t state = 1, start = cycles();
    for (size_t i = 0; i < accesses; i++)
        ++*any_word(&state, buffer, words);
    uint64_t elapsed = cycles() - start;

    state = 1;
    uint64_t first = *any_word(&state, buffer, words);
    require(first >= 1 && first <= accesses, "the first word touched does not hold a count");
    printf("random: %zu accesses\n", accesses);
    fprintf(stderr, "metric access_cycles %.2f\n", (double)elapsed / (double)accesses);
    return 0;
}

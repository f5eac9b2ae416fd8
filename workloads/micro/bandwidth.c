// Passes over buffers far larger than any cache, in bytes per 1,000 cycles. The first three
// count each byte written once. The rest are STREAM's four loops, and count reads too.
#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier): for MAP_ANONYMOUS
#include "timing.h"

static double *a, *b, *c;
static size_t count;

// These two go word by word, eight to a round, as glibc's do.
static void set_words(void) {
    for (volatile uint64_t *to = (uint64_t *)c, *end = to + count; to < end; to += 8)
        for (int word = 0; word < 8; word++)
            to[word] = 0;
}

static void copy_words(void) {
    const volatile uint64_t *from = (uint64_t *)a, *end = from + count;
    for (volatile uint64_t *to = (uint64_t *)c; from < end; from += 8, to += 8)
        for (int word = 0; word < 8; word++)
            to[word] = from[word];
}

static void block_copy(void) {
    const volatile uint64_t *from = (uint64_t *)a, *end = from + count;
    for (volatile uint64_t *to = (uint64_t *)c; from < end; from += 8, to += 8) {
        uint64_t block[8];
        for (int word = 0; word < 8; word++)
            block[word] = from[word];
        for (int word = 0; word < 8; word++)
            to[word] = block[word];
    }
}

#define STREAM(name, statement)                                                                    \
    __attribute__((no_builtin)) static void name(void) {                                           \
        for (size_t i = 0; i < count; i++)                                                         \
            (statement);                                                                           \
    }
// NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): the size is the user's choice
STREAM(fill, (a[i] = 1, b[i] = 2, c[i] = 0))
STREAM(copy, c[i] = a[i])
STREAM(scale, b[i] = 3 * c[i])
STREAM(add, c[i] = a[i] + b[i])
STREAM(triad, a[i] = b[i] + 3 * c[i])

static void measure(const char *name, void (*kernel)(void), size_t arrays) {
    uint64_t start = cycles();
    kernel();
    double bytes = (double)(arrays * count * sizeof(double));
    report(name, "bytes_per_kilocycle", 1000 * bytes / (double)(cycles() - start));
}

int main(int argc, char **argv) {
    size_t mebibytes = only_argument(argc, argv, "bandwidth MIB");
    count = (mebibytes << 20) / sizeof(double);
    // Set off from one another, so that they do not march through the same cache sets.
    a = map_zeroes((3 * count + 1024) * sizeof(double));
    b = a + count + 168;
    c = b + count + 168;
    fill();
    measure("memset", set_words, 1);
    measure("memcpy", copy_words, 1);
    measure("block_copy", block_copy, 1);
    measure("stream_copy", copy, 2);
    measure("stream_scale", scale, 2);
    measure("stream_add", add, 3);
    measure("stream_triad", triad, 3);
    require(a[count - 1] == 15, "wrong sum");
    printf("bandwidth: %zu MiB an array\n", mebibytes);
    return 0;
}

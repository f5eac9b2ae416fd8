// Sorts 32-bit keys that take only eight values, so the sort is a few sweeps over a large array.
#include "rv8.h"
#include "sort.h"

// The eight values lie within 2^30 of each other, so the difference cannot overflow.
static int compare_keys(const int32_t *a, const int32_t *b) { return *a - *b; }

int main(int argc, char **argv) {
    size_t count = only_argument(argc, argv, "qsort KEYS");

    int32_t *keys = allocate(count * sizeof *keys);
    int64_t sum_before = 0;
    uint32_t next = 1; // the sequence has period 8
    for (size_t i = 0; i < count; i++) {
        keys[i] = (int32_t)next;
        sum_before += keys[i];
        next ^= next * 8191 << 7u;
    }

    sort(keys, count, compare_keys);

    int64_t sum_after = keys[0];
    for (size_t i = 1; i < count; i++) {
        require(keys[i - 1] <= keys[i], "the keys are out of order");
        sum_after += keys[i];
    }
    require(sum_after == sum_before, "sorting changed the sum of the keys");

    printf("qsort: %zu keys, largest %d\n", count, keys[count - 1]);
    free(keys);
    return 0;
}

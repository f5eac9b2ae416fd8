#include "sort.h"

enum { SMALL_COUNT = 7, LARGE_COUNT = 40 };

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

static void swap(int32_t *a, int32_t *b) {
    int32_t saved = *a;
    *a = *b;
    *b = saved;
}

static void swap_ranges(int32_t *a, int32_t *b, size_t count) {
    for (size_t i = 0; i < count; i++)
        swap(a + i, b + i);
}

static void insertion_sort(int32_t *keys, size_t count, Compare *compare) {
    for (size_t sorted = 1; sorted < count; sorted++)
        for (int32_t *key = keys + sorted; key > keys && compare(key - 1, key) > 0; key--)
            swap(key - 1, key);
}

static int32_t *median(int32_t *a, int32_t *b, int32_t *c, Compare *compare) {
    int32_t *low = compare(a, b) < 0 ? a : b;
    int32_t *high = low == a ? b : a;
    if (compare(c, high) >= 0)
        return high;
    return compare(c, low) > 0 ? c : low;
}

static int32_t *choose_pivot(int32_t *keys, size_t count, Compare *compare) {
    int32_t *first = keys, *middle = keys + count / 2, *last = keys + count - 1;
    if (count > LARGE_COUNT) {
        size_t gap = count / 8;
        first = median(first, first + gap, first + 2 * gap, compare);
        middle = median(middle - gap, middle, middle + gap, compare);
        last = median(last - 2 * gap, last - gap, last, compare);
    }
    return count > SMALL_COUNT ? median(first, middle, last, compare) : middle;
}

typedef struct {
    size_t below, above;
} Partition;

// Splits the keys into those below, equal to and above keys[0], in that order.
static Partition partition(int32_t *keys, size_t count, Compare *compare) {
    // While the cursors converge, equal keys gather at the edges:
    //   keys [equal] below_start [below] left [unseen] right [above] above_end [equal] end
    int32_t *end = keys + count;
    int32_t *below_start = keys + 1, *left = keys + 1, *right = end, *above_end = end;
    while (left < right) {
        for (; left < right; left++) {
            int order = compare(left, keys);
            if (order > 0)
                break;
            if (order == 0)
                swap(below_start++, left);
        }
        for (; left < right; right--) {
            int order = compare(right - 1, keys);
            if (order < 0)
                break;
            if (order == 0)
                swap(--above_end, right - 1);
        }
        if (left < right)
            swap(left++, --right);
    }

    Partition sizes = {.below = left - below_start, .above = above_end - right};
    size_t from_front = smaller(below_start - keys, sizes.below);
    size_t from_back = smaller(end - above_end, sizes.above);
    swap_ranges(keys, left - from_front, from_front);
    swap_ranges(right, end - from_back, from_back);
    return sizes;
}

void sort(int32_t *keys, size_t count, Compare *compare) {
    while (count >= SMALL_COUNT) {
        swap(keys, choose_pivot(keys, count, compare));
        Partition sizes = partition(keys, count, compare);
        sort(keys, sizes.below, compare);
        keys += count - sizes.above;
        count = sizes.above;
    }
    insertion_sort(keys, count, compare);
}

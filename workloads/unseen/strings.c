// Splits a text into words, sorts them and writes out how often each occurs, with the C library.
#include "unseen.h"

enum { BYTES = 400 };

static int compare(const void *one, const void *other) {
    return strcmp(*(char *const *)one, *(char *const *)other);
}

static uint64_t work(void) {
    static char *words[BYTES], listing[4 * BYTES];
    char *text = new_text(BYTES);
    size_t count = 0, length = 0, listed = 0;
    for (char *word = strtok(text, " "); word; word = strtok(NULL, " "))
        words[count++] = word;
    qsort((void *)words, count, sizeof *words, compare);
    for (size_t first = 0, next = 0; first < count; first = next) {
        while (next < count && strcmp(words[first], words[next]) == 0)
            next++;
        length += snprintf(listing + length, sizeof listing - length, "%s=%zu\n", words[first],
                           next - first);
    }
    for (char *at = listing; (at = strchr(at, '='));)
        listed += strtoul(at + 1, &at, 10);
    require(listed == count, "the counts do not add up");
    free(text);
    return length;
}

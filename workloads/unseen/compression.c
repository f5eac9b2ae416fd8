// Packs text by LZW, and unpacks it.
#include "unseen.h"

enum { BYTES = 4000, LETTERS = 256, CODES = LETTERS + BYTES };

static struct {
    uint16_t prefix, child, sibling;
    uint8_t last;
} entries[CODES];

static size_t pack(const uint8_t *text, uint16_t *codes) {
    size_t count = 0;
    uint16_t current = text[0];
    for (size_t at = 1; at < BYTES; at++) {
        uint16_t next = entries[current].child;
        while (next && entries[next].last != text[at])
            next = entries[next].sibling;
        if (!next) {
            uint16_t added = LETTERS + count;
            entries[added].prefix = codes[count++] = current;
            entries[added].last = text[at];
            entries[added].sibling = entries[current].child;
            entries[current].child = added;
        }
        current = next ? next : text[at];
    }
    codes[count] = current;
    return count + 1;
}

static uint64_t work(void) {
    static uint16_t codes[BYTES];
    static uint8_t copy[BYTES];
    uint8_t *text = (uint8_t *)new_text(BYTES), *end = copy + BYTES;
    size_t count = pack(text, codes);
    for (size_t left = count; left > 0; left--) {
        uint16_t code = codes[left - 1];
        for (; code >= LETTERS; code = entries[code].prefix)
            *--end = entries[code].last;
        *--end = code;
    }
    require(end == copy && memcmp(copy, text, BYTES) == 0, "the round trip has changed the text");
    free(text);
    return count;
}

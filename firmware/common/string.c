#include "common/base.h"
#include "include/teesim/marks.h"

typedef u64 __attribute__((may_alias)) word;

#ifndef BYTEWISE /* see the setting firmware.bytewise */
#define BYTEWISE 0
#endif

/* No word is read that holds none of the bytes, and none is accessed out of line. */
void *memcpy(void *to, const void *from, size_t size) {
    u8 *out = to;
    const u8 *in = from;
    for (; size && (BYTEWISE || (u64)out % sizeof(word)); size--)
        *out++ = *in++;
    unsigned shift = (u64)in % sizeof(word) * 8;
    const word *source = (const word *)align_down((u64)in, sizeof(word));
    word *target = (word *)out, *end = (word *)(out + align_down(size, sizeof(word)));
    if (shift == 0) {
        for (; end - target >= 4; target += 4, source += 4) {
            word a = source[0], b = source[1], c = source[2], d = source[3];
            target[0] = a, target[1] = b, target[2] = c, target[3] = d;
        }
        while (target < end)
            *target++ = *source++;
    } else if (target < end) {
        for (word low = *source, high; target < end; low = high) {
            high = *++source;
            *target++ = low >> shift | high << (64 - shift);
        }
    }
    for (size_t index = align_down(size, sizeof(word)); index < size; index++)
        out[index] = in[index];
    return to;
}

void *memmove(void *to, const void *from, size_t size) {
    if (to <= from)
        return memcpy(to, from, size);
    while (size--)
        ((u8 *)to)[size] = ((const u8 *)from)[size];
    return to;
}

void *memset(void *to, int byte, size_t size) {
    u8 *out = to;
    for (; size && (BYTEWISE || (u64)out % sizeof(word)); size--)
        *out++ = byte;
    for (; size >= sizeof(word); size -= sizeof(word), out += sizeof(word))
        *(word *)out = (u8)byte * 0x0101010101010101UL;
    while (size--)
        *out++ = byte;
    return to;
}

int memcmp(const void *one, const void *other, size_t size) {
    for (const u8 *left = one, *right = other; size--; left++, right++)
        if (*left != *right)
            return *left - *right;
    return 0;
}

size_t strlen(const char *text) {
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

bool starts_with(const char *text, const char *prefix) {
    while (*prefix)
        if (*text++ != *prefix++)
            return false;
    return true;
}

void zero_pages(u64 address, u64 size) {
    mark_chore_begin(CHORE_ZEROING);
    if (BYTEWISE)
        memset((void *)address, 0, size);
    else
        for (word *line = (word *)address; line != (word *)(address + size); line += 8)
            line[0] = line[1] = line[2] = line[3] = line[4] = line[5] = line[6] = line[7] = 0;
    mark_chore_end(CHORE_ZEROING);
}

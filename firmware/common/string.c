#include "common/base.h"

typedef u64 __attribute__((may_alias)) word;

void *memcpy(void *to, const void *from, size_t size) {
    u8 *out = to;
    const u8 *in = from;
    if (((u64)out | (u64)in) % sizeof(word) == 0)
        for (; size >= sizeof(word); size -= sizeof(word), out += sizeof(word), in += sizeof(word))
            *(word *)out = *(const word *)in;
    while (size--)
        *out++ = *in++;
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
    if ((u64)out % sizeof(word) == 0)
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
    for (word *line = (word *)address; line != (word *)(address + size); line += 8)
        line[0] = line[1] = line[2] = line[3] = line[4] = line[5] = line[6] = line[7] = 0;
}

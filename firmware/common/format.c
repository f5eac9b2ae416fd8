#include <stdarg.h>

#include "common/base.h"

/* Writes backwards from `end`, and gives the first digit. */
static const char *digits(char *end, u64 value, unsigned base) {
    *--end = 0;
    do {
        *--end = "0123456789abcdef"[value % base];
        value /= base;
    } while (value);
    return end;
}

u64 format(char text[MESSAGE_SIZE], const char *pattern, va_list arguments) {
    u64 length = 0;
    while (*pattern) {
        char scratch[24] = {*pattern};
        const char *piece = scratch;
        if (starts_with(pattern, "%s")) {
            piece = va_arg(arguments, const char *);
            pattern += 1;
        } else if (starts_with(pattern, "%l")) {
            pattern += 2;
            piece =
                digits(scratch + sizeof scratch, va_arg(arguments, u64), *pattern == 'x' ? 16 : 10);
        }
        pattern++;
        while (*piece && length < MESSAGE_SIZE)
            text[length++] = *piece++;
    }
    return length;
}

// A zlib stream (RFC 1950) of DEFLATE blocks with dynamic Huffman codes (RFC 1951).
#pragma once

#include <stddef.h>
#include <stdint.h>

// Both return the number of bytes written, and end the program if `capacity` is too small.
size_t deflate(uint8_t *out, size_t capacity, const uint8_t *in, size_t bytes);
size_t inflate(uint8_t *out, size_t capacity, const uint8_t *in, size_t bytes);

// The rest is the format, which both directions share.

enum { ZLIB_HEADER = 0x9c78, DYNAMIC_BLOCK = 2 };
enum { WINDOW_BYTES = 32768, MIN_MATCH = 3, MAX_MATCH = 258 };
enum { END_OF_BLOCK = 256, FIRST_LENGTH = 257, LITERAL_SYMBOLS = 286, DISTANCE_SYMBOLS = 30 };

// A block header gives its code lengths in a third code. Only symbols 0 to 15 are used here; the
// other three abbreviate runs.
enum { HEADER_SYMBOLS = 19, MAX_HEADER_CODE_BITS = 7 };
static const uint8_t header_order[HEADER_SYMBOLS] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                     11, 4,  12, 3, 13, 2, 14, 1, 15};

// A length or distance symbol stands for a range of values, and extra bits choose among them.
typedef struct {
    unsigned first, extra_bits;
} Range;

static inline Range length_range(unsigned symbol) {
    unsigned index = symbol - FIRST_LENGTH;
    if (symbol == LITERAL_SYMBOLS - 1)
        return (Range){MAX_MATCH, 0};
    if (index < 4)
        return (Range){MIN_MATCH + index, 0};
    unsigned extra_bits = index / 4 - 1;
    return (Range){MIN_MATCH + ((4 + index % 4) << extra_bits), extra_bits};
}

static inline Range distance_range(unsigned symbol) {
    if (symbol < 2)
        return (Range){1 + symbol, 0};
    unsigned extra_bits = symbol / 2 - 1;
    return (Range){1 + ((2 + symbol % 2) << extra_bits), extra_bits};
}

static inline uint32_t adler32(const uint8_t *data, size_t bytes) {
    enum { MODULUS = 65521, RUN_BYTES = 1024 * 1024 }; // the sums of a run fit in 64 bits
    uint64_t sum = 1, sum_of_sums = 0;
    for (size_t i = 0; i < bytes;) {
        size_t run_end = bytes - i < RUN_BYTES ? bytes : i + RUN_BYTES;
        for (; i < run_end; i++) {
            sum += data[i];
            sum_of_sums += sum;
        }
        sum %= MODULUS;
        sum_of_sums %= MODULUS;
    }
    return sum_of_sums << 16u | sum;
}

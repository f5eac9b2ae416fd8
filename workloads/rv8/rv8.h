// What the RV8 equivalents share: arguments, failure, allocation, byte order and input.
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline _Noreturn void exit_with_usage(const char *usage) {
    fprintf(stderr, "usage: %s\n", usage);
    exit(2);
}

// Accepts plain decimal numbers from 1 to 2^32 - 1, so that no size in bytes can overflow.
static inline size_t parse_size(const char *text, const char *usage) {
    size_t size = 0;
    for (; *text >= '0' && *text <= '9' && size <= UINT32_MAX; text++)
        size = 10 * size + (*text - '0');
    if (*text != '\0' || size == 0 || size > UINT32_MAX)
        exit_with_usage(usage);
    return size;
}

static inline size_t only_argument(int argc, char **argv, const char *usage) {
    if (argc != 2)
        exit_with_usage(usage);
    return parse_size(argv[1], usage);
}

static inline _Noreturn void fail(const char *problem) {
    fprintf(stderr, "error: %s\n", problem);
    exit(1);
}

static inline void require(int condition, const char *problem) {
    if (!condition)
        fail(problem);
}

// The size of the heap is the user's choice.
// NOLINTBEGIN(clang-analyzer-optin.taint.TaintedAlloc)
static inline void *allocate(size_t bytes) {
    void *memory = malloc(bytes);
    require(memory != NULL, "out of memory");
    return memory;
}

static inline void *allocate_zeroed(size_t bytes) {
    void *memory = calloc(bytes, 1);
    require(memory != NULL, "out of memory");
    return memory;
}
// NOLINTEND(clang-analyzer-optin.taint.TaintedAlloc)

static inline uint32_t rotate_right32(uint32_t word, unsigned bits) {
    return word >> bits | word << (-bits & 31u);
}

static inline uint32_t load_big32(const uint8_t *bytes) {
    return (uint32_t)bytes[0] << 24u | (uint32_t)bytes[1] << 16u | (uint32_t)bytes[2] << 8u |
           bytes[3];
}

static inline void store_big32(uint8_t *bytes, uint32_t word) {
    bytes[0] = word >> 24u;
    bytes[1] = word >> 16u;
    bytes[2] = word >> 8u;
    bytes[3] = word;
}

// The input of both ciphers: every fourth byte is the fill byte, which reaches zero at its eighth
// step. The zeros between are written here because calloc() may take a pass of its own.
static inline uint8_t *new_plaintext(size_t bytes) {
    uint8_t *plaintext = allocate(bytes);
    uint8_t fill = 1;
    for (size_t i = 0; i < bytes; i += 4) {
        fill ^= 7u * fill;
        store_big32(plaintext + i, (uint32_t)fill << 24u);
    }
    return plaintext;
}

static inline void print_hex_line(const uint8_t *bytes, size_t count) {
    for (size_t i = 0; i < count; i++)
        printf("%02x", bytes[i]);
    printf("\n");
}

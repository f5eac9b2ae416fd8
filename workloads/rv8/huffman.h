// Canonical Huffman codes (RFC 1951, section 3.2.2).
#pragma once

#include <stdint.h>

enum { MAX_SYMBOLS = 288, MAX_CODE_BITS = 15 };

typedef struct {
    unsigned symbols;
    uint8_t lengths[MAX_SYMBOLS]; // zero for a symbol that has no word
    uint16_t words[MAX_SYMBOLS];  // the first bit to be sent is the lowest
} Code;

// Builds a code whose words have at most `max_bits` bits.
void build_code(Code *code, const unsigned *frequencies, unsigned symbols, unsigned max_bits);

// Derives the words from the lengths.
void assign_words(Code *code);

// The decompressor. It reads the part of the format that deflate.c writes, and rejects the rest.
#include "flate.h"
#include "huffman.h"
#include "rv8.h"

#include <string.h>

#define TABLE_BITS 10u
enum { CHECKSUM_BYTES = 4 };

typedef struct {
    const uint8_t *next, *end;
    uint64_t pending;
    unsigned pending_bits;
} Reader;

typedef struct {
    Code code;
    uint16_t table[1u << TABLE_BITS]; // the symbol that these bits start with, if its word is short
} Decoder;

// The checksum follows the last block, so looking a word ahead never passes the end.
static unsigned peek_bits(Reader *reader, unsigned bits) {
    for (; reader->pending_bits < bits; reader->pending_bits += 8) {
        require(reader->next < reader->end, "the compressed data ends early");
        reader->pending |= (uint64_t)*reader->next++ << reader->pending_bits;
    }
    return reader->pending & ((1u << bits) - 1);
}

static unsigned get_bits(Reader *reader, unsigned bits) {
    unsigned value = peek_bits(reader, bits);
    reader->pending >>= bits;
    reader->pending_bits -= bits;
    return value;
}

static unsigned get_in_range(Reader *reader, Range range) {
    return range.first + get_bits(reader, range.extra_bits);
}

static void prepare(Decoder *decoder) {
    Code *code = &decoder->code;
    assign_words(code);
    memset(decoder->table, 0xff, sizeof decoder->table); // no symbol
    for (unsigned symbol = 0; symbol < code->symbols; symbol++) {
        unsigned length = code->lengths[symbol];
        if (length == 0 || length > TABLE_BITS)
            continue;
        for (size_t bits = code->words[symbol]; bits < COUNT_OF(decoder->table);
             bits += 1u << length)
            decoder->table[bits] = symbol;
    }
}

// Long words belong to rare symbols, so a linear search is enough.
static unsigned find_long_word(const Code *code, unsigned bits) {
    for (unsigned symbol = 0; symbol < code->symbols; symbol++) {
        unsigned length = code->lengths[symbol];
        if (length > TABLE_BITS && code->words[symbol] == bits % (1u << length))
            return symbol;
    }
    fail("the compressed data has an unknown code word");
}

static unsigned get_symbol(Reader *reader, const Decoder *decoder) {
    unsigned bits = peek_bits(reader, MAX_CODE_BITS);
    unsigned symbol = decoder->table[bits % COUNT_OF(decoder->table)];
    if (symbol >= MAX_SYMBOLS)
        symbol = find_long_word(&decoder->code, bits);
    get_bits(reader, decoder->code.lengths[symbol]);
    return symbol;
}

static void get_code(Reader *reader, const Decoder *header, Decoder *decoder, unsigned symbols) {
    decoder->code.symbols = symbols;
    for (unsigned i = 0; i < symbols; i++) {
        decoder->code.lengths[i] = get_symbol(reader, header);
        require(decoder->code.lengths[i] <= MAX_CODE_BITS, "unexpected run of code lengths");
    }
    prepare(decoder);
}

// RFC 1951, section 3.2.7.
static void get_codes(Reader *reader, Decoder *literals, Decoder *distances) {
    require(FIRST_LENGTH + get_bits(reader, 5) == LITERAL_SYMBOLS &&
                1 + get_bits(reader, 5) == DISTANCE_SYMBOLS &&
                4 + get_bits(reader, 4) == HEADER_SYMBOLS,
            "unexpected alphabet size");
    Decoder header = {.code.symbols = HEADER_SYMBOLS};
    for (unsigned i = 0; i < HEADER_SYMBOLS; i++)
        header.code.lengths[header_order[i]] = get_bits(reader, 3);
    prepare(&header);
    get_code(reader, &header, literals, LITERAL_SYMBOLS);
    get_code(reader, &header, distances, DISTANCE_SYMBOLS);
}

// Appends one block to the `written` bytes at `out`, and returns the new total.
static size_t get_block(Reader *reader, uint8_t *out, size_t written, size_t capacity) {
    require(get_bits(reader, 2) == DYNAMIC_BLOCK, "unexpected block type");
    Decoder literals, distances;
    get_codes(reader, &literals, &distances);
    for (;;) {
        unsigned symbol = get_symbol(reader, &literals);
        if (symbol == END_OF_BLOCK)
            return written;
        if (symbol < END_OF_BLOCK) {
            require(written < capacity, "the decompressed data does not fit");
            out[written++] = symbol;
            continue;
        }
        size_t length = get_in_range(reader, length_range(symbol));
        size_t distance = get_in_range(reader, distance_range(get_symbol(reader, &distances)));
        require(distance <= written && length <= capacity - written, "a match is out of bounds");
        for (; length > 0; length--, written++) // a match may overlap its own output
            out[written] = out[written - distance];
    }
}

size_t inflate(uint8_t *out, size_t capacity, const uint8_t *in, size_t bytes) {
    Reader reader = {.next = in, .end = in + bytes};
    require(get_bits(&reader, 16) == ZLIB_HEADER, "unexpected stream header");
    size_t written = 0;
    for (unsigned is_last = 0; !is_last;) {
        is_last = get_bits(&reader, 1);
        written = get_block(&reader, out, written, capacity);
    }
    require(load_big32(reader.end - CHECKSUM_BYTES) == adler32(out, written), "wrong checksum");
    return written;
}

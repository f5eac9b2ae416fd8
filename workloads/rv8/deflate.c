// The compressor: lazy matching over hash chains, then Huffman coding block by block.
#include "flate.h"
#include "huffman.h"
#include "rv8.h"

enum { HASH_BUCKETS = 32768, MAX_PROBES = 128, BLOCK_TOKENS = 32768 };
enum { FAR_DISTANCE = 8192 }; // from here on, a three-byte match costs more than its literals

// A match, or a literal byte if the distance is zero.
typedef struct {
    uint16_t length_or_byte, distance;
} Token;

typedef struct {
    size_t length, distance; // both zero if there is no match
} Match;

typedef struct {
    uint8_t *next, *end;
    uint64_t pending;
    unsigned pending_bits;
} Writer;

typedef struct {
    const uint8_t *in;
    size_t bytes, bytes_hashed;
    // Each hash has the low 16 bits of its latest position, and each position the gap back to the
    // one before. A stale entry is harmless, since every candidate is compared with the input.
    uint16_t latest[HASH_BUCKETS], gaps[WINDOW_BYTES];
    Token tokens[BLOCK_TOKENS];
    size_t token_count;
    Writer writer;
} Compressor;

static void put_bits(Writer *writer, uint64_t value, unsigned bits) {
    writer->pending |= value << writer->pending_bits;
    for (writer->pending_bits += bits; writer->pending_bits >= 8; writer->pending_bits -= 8) {
        require(writer->next < writer->end, "the compressed data does not fit");
        *writer->next++ = writer->pending;
        writer->pending >>= 8u;
    }
}

static void put_symbol(Writer *writer, const Code *code, unsigned symbol) {
    put_bits(writer, code->words[symbol], code->lengths[symbol]);
}

static unsigned literal_symbol(Token token) {
    if (token.distance == 0)
        return token.length_or_byte;
    unsigned symbol = FIRST_LENGTH;
    while (symbol + 1 < LITERAL_SYMBOLS && length_range(symbol + 1).first <= token.length_or_byte)
        symbol++;
    return symbol;
}

// There are two symbols for each power of two.
static unsigned distance_symbol(Token token) {
    unsigned offset = token.distance - 1, symbol = 0;
    for (; offset >= 4; offset /= 2)
        symbol += 2;
    return symbol + offset;
}

static void put_token(Writer *writer, const Code *literals, const Code *distances, Token token) {
    unsigned symbol = literal_symbol(token);
    put_symbol(writer, literals, symbol);
    if (token.distance == 0)
        return;
    Range range = length_range(symbol);
    put_bits(writer, token.length_or_byte - range.first, range.extra_bits);
    symbol = distance_symbol(token);
    put_symbol(writer, distances, symbol);
    range = distance_range(symbol);
    put_bits(writer, token.distance - range.first, range.extra_bits);
}

// RFC 1951, section 3.2.7.
static void put_codes(Writer *writer, const Code *literals, const Code *distances) {
    unsigned frequencies[HEADER_SYMBOLS] = {0};
    for (unsigned i = 0; i < LITERAL_SYMBOLS; i++)
        frequencies[literals->lengths[i]]++;
    for (unsigned i = 0; i < DISTANCE_SYMBOLS; i++)
        frequencies[distances->lengths[i]]++;
    Code header;
    build_code(&header, frequencies, HEADER_SYMBOLS, MAX_HEADER_CODE_BITS);

    put_bits(writer, LITERAL_SYMBOLS - FIRST_LENGTH, 5);
    put_bits(writer, DISTANCE_SYMBOLS - 1, 5);
    put_bits(writer, HEADER_SYMBOLS - 4, 4);
    for (unsigned i = 0; i < HEADER_SYMBOLS; i++)
        put_bits(writer, header.lengths[header_order[i]], 3);
    for (unsigned i = 0; i < LITERAL_SYMBOLS; i++)
        put_symbol(writer, &header, literals->lengths[i]);
    for (unsigned i = 0; i < DISTANCE_SYMBOLS; i++)
        put_symbol(writer, &header, distances->lengths[i]);
}

static void put_block(Writer *writer, const Token *tokens, size_t count, int is_last) {
    unsigned literal_frequencies[LITERAL_SYMBOLS] = {[END_OF_BLOCK] = 1};
    unsigned distance_frequencies[DISTANCE_SYMBOLS] = {0};
    for (size_t i = 0; i < count; i++) {
        literal_frequencies[literal_symbol(tokens[i])]++;
        if (tokens[i].distance != 0)
            distance_frequencies[distance_symbol(tokens[i])]++;
    }
    Code literals, distances;
    build_code(&literals, literal_frequencies, LITERAL_SYMBOLS, MAX_CODE_BITS);
    build_code(&distances, distance_frequencies, DISTANCE_SYMBOLS, MAX_CODE_BITS);

    put_bits(writer, is_last, 1);
    put_bits(writer, DYNAMIC_BLOCK, 2);
    put_codes(writer, &literals, &distances);
    for (size_t i = 0; i < count; i++)
        put_token(writer, &literals, &distances, tokens[i]);
    put_symbol(writer, &literals, END_OF_BLOCK);
}

static void add_token(Compressor *compressor, Token token) {
    if (compressor->token_count == BLOCK_TOKENS) {
        put_block(&compressor->writer, compressor->tokens, BLOCK_TOKENS, 0);
        compressor->token_count = 0;
    }
    compressor->tokens[compressor->token_count++] = token;
}

// Links every position up to and including `last` into the chain for its three bytes.
static void hash_through(Compressor *compressor, size_t last) {
    for (size_t position = compressor->bytes_hashed; position <= last; position++) {
        const uint8_t *bytes = compressor->in + position;
        unsigned hash = (1024u * bytes[0] ^ 32u * bytes[1] ^ bytes[2]) % HASH_BUCKETS;
        uint16_t gap = position - compressor->latest[hash];
        compressor->gaps[position % WINDOW_BYTES] = gap != 0 ? gap : WINDOW_BYTES;
        compressor->latest[hash] = position;
    }
    compressor->bytes_hashed = last + 1;
}

// Finds the longest match at `position` that is longer than `length_to_beat`.
static Match find_match(Compressor *compressor, size_t position, size_t length_to_beat) {
    size_t remaining = compressor->bytes - position;
    size_t max_length = remaining < MAX_MATCH ? remaining : MAX_MATCH;
    Match best = {length_to_beat < MIN_MATCH ? MIN_MATCH - 1 : length_to_beat, 0};
    if (best.length >= max_length)
        return (Match){0};
    hash_through(compressor, position);

    const uint8_t *in = compressor->in, *here = in + position;
    ptrdiff_t oldest = position < WINDOW_BYTES ? 0 : position - WINDOW_BYTES + 1;
    ptrdiff_t candidate = position;
    // Most candidates already fail at the two bytes where a better match would end.
    const uint8_t *endings = in + best.length;
    uint8_t last = endings[position], second_last = endings[position - 1];
    for (size_t probes = MAX_PROBES; probes > 0; probes--) {
        candidate -= compressor->gaps[(size_t)candidate % WINDOW_BYTES];
        if (candidate < oldest)
            break;
        if (endings[candidate] != last || endings[candidate - 1] != second_last)
            continue;
        size_t length = 0;
        while (length < max_length && in[candidate + length] == here[length])
            length++;
        if (length <= best.length)
            continue;
        best = (Match){length, position - candidate};
        if (length == max_length)
            break;
        endings = in + length;
        last = endings[position], second_last = endings[position - 1];
    }
    if (best.distance == 0 || (best.length == MIN_MATCH && best.distance >= FAR_DISTANCE))
        return (Match){0};
    return best;
}

// A match is taken only if the next position does not start a longer one.
static void tokenise(Compressor *compressor) {
    Match match = {0};
    for (size_t position = 0; position < compressor->bytes;) {
        Match next = find_match(compressor, position + 1, match.length);
        if (match.length > next.length) {
            add_token(compressor, (Token){match.length, match.distance});
            position += match.length;
            match = find_match(compressor, position, 0);
        } else {
            add_token(compressor, (Token){compressor->in[position++], 0});
            match = next;
        }
    }
}

size_t deflate(uint8_t *out, size_t capacity, const uint8_t *in, size_t bytes) {
    Compressor *compressor = allocate_zeroed(sizeof *compressor);
    compressor->in = in;
    compressor->bytes = bytes;
    Writer *writer = &compressor->writer;
    *writer = (Writer){.next = out, .end = out + capacity};

    put_bits(writer, ZLIB_HEADER, 16);
    tokenise(compressor);
    put_block(writer, compressor->tokens, compressor->token_count, 1);
    put_bits(writer, 0, -writer->pending_bits % 8);
    uint32_t checksum = adler32(in, bytes);
    for (int i = 0; i < 4; i++, checksum <<= 8u)
        put_bits(writer, checksum >> 24u, 8);

    size_t written = writer->next - out;
    free(compressor);
    return written;
}

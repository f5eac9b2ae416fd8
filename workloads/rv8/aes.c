// AES-128 (FIPS 197) in ECB mode with lookup tables: fill, encrypt, decrypt, compare.
#include "rv8.h"

#include <string.h>

enum { BLOCK_BYTES = 16, ROUNDS = 10, SCHEDULE_WORDS = 4 * (ROUNDS + 1) };

// Five 1 KiB tables for one direction. A word is a column of the state, with row 0 on top.
typedef struct {
    uint32_t mixed[4][256];    // the S-box then MixColumns, for a byte in each of the four rows
    uint32_t substituted[256]; // the S-box alone, repeated in every row
} Tables;

static Tables forward, inverse;

static uint8_t field_multiply(uint8_t a, uint8_t b) {
    uint8_t product = 0;
    for (; b != 0; b >>= 1u) {
        if (b & 1u)
            product ^= a;
        a = 2u * a ^ (a & 0x80u ? 0x1bu : 0);
    }
    return product;
}

static void set_entry(Tables *tables, uint8_t from, uint8_t to, const uint8_t coefficients[4]) {
    uint32_t column = 0;
    for (int row = 0; row < 4; row++)
        column = column << 8u | field_multiply(to, coefficients[row]);
    for (int row = 0; row < 4; row++)
        tables->mixed[row][from] = rotate_right32(column, 8 * row);
    tables->substituted[from] = to * 0x01010101u;
}

// Section 5.1.1: the S-box is an affine map of a byte's reciprocal.
static void add_to_tables(uint8_t byte, unsigned reciprocal) {
    unsigned spread = 0;
    for (unsigned shift = 0; shift <= 4; shift++)
        spread ^= reciprocal << shift;
    uint8_t image = spread ^ spread >> 8u ^ 0x63u;
    set_entry(&forward, byte, image, (const uint8_t[]){2, 1, 1, 3});
    set_entry(&inverse, image, byte, (const uint8_t[]){14, 9, 13, 11});
}

static void build_tables(void) {
    // The powers of 3 cover the field, so reciprocals are the same list read backwards.
    uint8_t powers[256] = {1};
    for (int i = 1; i < 256; i++)
        powers[i] = field_multiply(powers[i - 1], 3);
    add_to_tables(0, 0);
    for (int i = 0; i < 255; i++)
        add_to_tables(powers[i], powers[255 - i]);
}

// Both lookups take row 0 from column a, row 1 from b, and so on, which performs ShiftRows.
static inline uint32_t mix(const Tables *tables, uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    return tables->mixed[0][a >> 24u] ^ tables->mixed[1][b >> 16u & 0xffu] ^
           tables->mixed[2][c >> 8u & 0xffu] ^ tables->mixed[3][d & 0xffu];
}

static inline uint32_t substitute(const Tables *tables, uint32_t a, uint32_t b, uint32_t c,
                                  uint32_t d) {
    const uint32_t *box = tables->substituted;
    return (box[a >> 24u] & 0xff000000u) | (box[b >> 16u & 0xffu] & 0xff0000u) |
           (box[c >> 8u & 0xffu] & 0xff00u) | (box[d & 0xffu] & 0xffu);
}

static void expand_key(uint32_t *schedule, const uint8_t *key) {
    for (int i = 0; i < 4; i++)
        schedule[i] = load_big32(key + 4 * i);
    uint8_t round_constant = 1;
    for (int i = 4; i < SCHEDULE_WORDS; i++) {
        uint32_t word = schedule[i - 1];
        if (i % 4 == 0) {
            word = rotate_right32(word, 24);
            word = substitute(&forward, word, word, word, word) ^ (uint32_t)round_constant << 24u;
            round_constant = field_multiply(round_constant, 2);
        }
        schedule[i] = schedule[i - 4] ^ word;
    }
}

// Section 5.3.5: reverse the rounds and apply InvMixColumns to all but the outer two.
static void invert_schedule(uint32_t *inverted, const uint32_t *schedule) {
    for (int i = 0; i < SCHEDULE_WORDS; i++) {
        int round = ROUNDS - i / 4;
        uint32_t word = schedule[4 * round + i % 4];
        if (round != 0 && round != ROUNDS) {
            word = substitute(&forward, word, word, word, word); // cancels the S-box in mix()
            word = mix(&inverse, word, word, word, word);
        }
        inverted[i] = word;
    }
}

static void encrypt_block(uint8_t *out, const uint8_t *in, const uint32_t *key) {
    uint32_t a = load_big32(in) ^ key[0], b = load_big32(in + 4) ^ key[1];
    uint32_t c = load_big32(in + 8) ^ key[2], d = load_big32(in + 12) ^ key[3];
    for (int round = 1; round < ROUNDS; round++) {
        key += 4;
        uint32_t next_a = mix(&forward, a, b, c, d) ^ key[0];
        uint32_t next_b = mix(&forward, b, c, d, a) ^ key[1];
        uint32_t next_c = mix(&forward, c, d, a, b) ^ key[2];
        uint32_t next_d = mix(&forward, d, a, b, c) ^ key[3];
        a = next_a, b = next_b, c = next_c, d = next_d;
    }
    key += 4;
    store_big32(out, substitute(&forward, a, b, c, d) ^ key[0]);
    store_big32(out + 4, substitute(&forward, b, c, d, a) ^ key[1]);
    store_big32(out + 8, substitute(&forward, c, d, a, b) ^ key[2]);
    store_big32(out + 12, substitute(&forward, d, a, b, c) ^ key[3]);
}

static void decrypt_block(uint8_t *out, const uint8_t *in, const uint32_t *key) {
    uint32_t a = load_big32(in) ^ key[0], b = load_big32(in + 4) ^ key[1];
    uint32_t c = load_big32(in + 8) ^ key[2], d = load_big32(in + 12) ^ key[3];
    for (int round = 1; round < ROUNDS; round++) {
        key += 4;
        uint32_t next_a = mix(&inverse, a, d, c, b) ^ key[0];
        uint32_t next_b = mix(&inverse, b, a, d, c) ^ key[1];
        uint32_t next_c = mix(&inverse, c, b, a, d) ^ key[2];
        uint32_t next_d = mix(&inverse, d, c, b, a) ^ key[3];
        a = next_a, b = next_b, c = next_c, d = next_d;
    }
    key += 4;
    store_big32(out, substitute(&inverse, a, d, c, b) ^ key[0]);
    store_big32(out + 4, substitute(&inverse, b, a, d, c) ^ key[1]);
    store_big32(out + 8, substitute(&inverse, c, b, a, d) ^ key[2]);
    store_big32(out + 12, substitute(&inverse, d, c, b, a) ^ key[3]);
}

// Appendix C.1, whose key is also the benchmark's.
static void check_known_answer(const uint32_t *encryption_key, const uint32_t *decryption_key) {
    static const uint8_t plaintext[] =
        "\x00\x11\x22\x33\x44\x55\x66\x77\x88\x99\xaa\xbb\xcc\xdd\xee\xff";
    static const uint8_t ciphertext[] =
        "\x69\xc4\xe0\xd8\x6a\x7b\x04\x30\xd8\xcd\xb7\x80\x70\xb4\xc5\x5a";
    uint8_t block[BLOCK_BYTES];
    encrypt_block(block, plaintext, encryption_key);
    require(memcmp(block, ciphertext, BLOCK_BYTES) == 0, "the test vector encrypts wrongly");
    decrypt_block(block, ciphertext, decryption_key);
    require(memcmp(block, plaintext, BLOCK_BYTES) == 0, "the test vector decrypts wrongly");
}

int main(int argc, char **argv) {
    size_t bytes = 1024 * only_argument(argc, argv, "aes KIB");

    static const uint8_t key[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    uint32_t encryption_key[SCHEDULE_WORDS], decryption_key[SCHEDULE_WORDS];
    build_tables();
    expand_key(encryption_key, key);
    invert_schedule(decryption_key, encryption_key);
    check_known_answer(encryption_key, decryption_key);

    uint8_t *plaintext = new_plaintext(bytes);
    uint8_t *ciphertext = allocate(bytes);
    uint8_t *decrypted = allocate(bytes);
    for (size_t i = 0; i < bytes; i += BLOCK_BYTES)
        encrypt_block(ciphertext + i, plaintext + i, encryption_key);
    for (size_t i = 0; i < bytes; i += BLOCK_BYTES)
        decrypt_block(decrypted + i, ciphertext + i, decryption_key);
    require(memcmp(plaintext, decrypted, bytes) == 0, "the round trip changed the data");

    printf("aes: %zu bytes, last block ", bytes);
    print_hex_line(ciphertext + bytes - BLOCK_BYTES, BLOCK_BYTES);
    free(decrypted);
    free(ciphertext);
    free(plaintext);
    return 0;
}

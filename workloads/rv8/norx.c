// NORX32 authenticated encryption with four rounds and one lane: fill, encrypt, decrypt, compare.
#include "rv8.h"

#include <string.h>

enum { STATE_WORDS = 16, RATE_BYTES = 48, TAG_BYTES = 16, ROUNDS = 4, LANES = 1 };
enum { PAYLOAD_DOMAIN = 0x02, TAG_DOMAIN = 0x08 };

static const uint8_t key[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
static const uint8_t nonce[] = {0, 1, 2, 3, 4, 5, 6, 7};

static inline uint32_t load_little32(const uint8_t *bytes) {
    return bytes[0] | (uint32_t)bytes[1] << 8u | (uint32_t)bytes[2] << 16u |
           (uint32_t)bytes[3] << 24u;
}

static inline void store_little32(uint8_t *bytes, uint32_t word) {
    for (unsigned i = 0; i < 4; i++)
        bytes[i] = word >> 8u * i;
}

// An addition whose carries travel one bit only, then an XOR and a rotation.
static inline void step(uint32_t *sum, uint32_t addend, uint32_t *rotated, unsigned bits) {
    *sum = *sum ^ addend ^ (*sum & addend) << 1u;
    *rotated = rotate_right32(*rotated ^ *sum, bits);
}

static inline void mix(uint32_t *a, uint32_t *b, uint32_t *c, uint32_t *d) {
    step(a, *b, d, 8);
    step(c, *d, b, 11);
    step(a, *b, d, 16);
    step(c, *d, b, 31);
}

static void permute(uint32_t *state, int rounds) {
    for (int round = 0; round < rounds; round++) {
        for (int i = 0; i < 4; i++) // columns
            mix(&state[i], &state[4 + i], &state[8 + i], &state[12 + i]);
        for (int i = 0; i < 4; i++) // diagonals
            mix(&state[i], &state[4 + (i + 1) % 4], &state[8 + (i + 2) % 4],
                &state[12 + (i + 3) % 4]);
    }
}

static void advance(uint32_t *state, uint32_t domain) {
    state[15] ^= domain;
    permute(state, ROUNDS);
}

static void initialise(uint32_t *state) {
    for (int i = 0; i < STATE_WORDS; i++)
        state[i] = i;
    permute(state, 2);
    // The specification lists these constants, so they are a known answer for the round function.
    require(state[0] == 0x0454edab && state[15] == 0xd7c49104, "wrong initialisation constants");

    for (int i = 0; i < 2; i++)
        state[i] = load_little32(nonce + 4 * i);
    for (int i = 0; i < 4; i++)
        state[4 + i] = load_little32(key + 4 * i);
    state[12] ^= 32u; // bits in a word
    state[13] ^= (uint32_t)ROUNDS;
    state[14] ^= (uint32_t)LANES;
    state[15] ^= 8u * TAG_BYTES;
    permute(state, ROUNDS);
}

static void encrypt_block(uint32_t *state, uint8_t *out, const uint8_t *in) {
    advance(state, PAYLOAD_DOMAIN);
    for (int i = 0; i < RATE_BYTES / 4; i++) {
        state[i] ^= load_little32(in + 4 * i);
        store_little32(out + 4 * i, state[i]);
    }
}

static void decrypt_block(uint32_t *state, uint8_t *out, const uint8_t *in) {
    advance(state, PAYLOAD_DOMAIN);
    for (int i = 0; i < RATE_BYTES / 4; i++) {
        uint32_t word = load_little32(in + 4 * i);
        store_little32(out + 4 * i, state[i] ^ word);
        state[i] = word;
    }
}

// Absorbs the last, partial block of plaintext with its padding, and produces the tag.
static void finish(uint32_t *state, uint8_t *tag, const uint8_t *plaintext, size_t bytes) {
    uint8_t block[RATE_BYTES] = {0};
    memcpy(block, plaintext, bytes);
    block[bytes] = 0x01;
    block[RATE_BYTES - 1] |= 0x80u;
    for (int i = 0; i < RATE_BYTES / 4; i++)
        state[i] ^= load_little32(block + 4 * i);

    advance(state, TAG_DOMAIN);
    permute(state, ROUNDS);
    for (int i = 0; i < TAG_BYTES / 4; i++)
        store_little32(tag + 4 * i, state[i]);
}

typedef enum { ENCRYPT, DECRYPT } Direction;

static void run_cipher(Direction direction, uint8_t *out, uint8_t *tag, const uint8_t *in,
                       size_t bytes) {
    uint32_t state[STATE_WORDS];
    initialise(state);
    for (; bytes >= RATE_BYTES; bytes -= RATE_BYTES, in += RATE_BYTES, out += RATE_BYTES) {
        if (direction == ENCRYPT)
            encrypt_block(state, out, in);
        else
            decrypt_block(state, out, in);
    }
    advance(state, PAYLOAD_DOMAIN);
    for (size_t i = 0; i < bytes; i++)
        out[i] = in[i] ^ state[i / 4] >> 8 * (i % 4);
    finish(state, tag, direction == ENCRYPT ? in : out, bytes);
}

int main(int argc, char **argv) {
    size_t bytes = 1024 * only_argument(argc, argv, "norx KIB");

    uint8_t *plaintext = new_plaintext(bytes);
    uint8_t *ciphertext = allocate(bytes);
    uint8_t *decrypted = allocate(bytes);
    uint8_t sent_tag[TAG_BYTES], received_tag[TAG_BYTES];
    run_cipher(ENCRYPT, ciphertext, sent_tag, plaintext, bytes);
    run_cipher(DECRYPT, decrypted, received_tag, ciphertext, bytes);

    size_t tail = bytes - RATE_BYTES;
    require(memcmp(plaintext + tail, ciphertext + tail, RATE_BYTES) != 0,
            "the ciphertext ends in plaintext");
    require(memcmp(sent_tag, received_tag, TAG_BYTES) == 0, "the tags differ");
    require(memcmp(plaintext, decrypted, bytes) == 0, "the round trip changed the data");

    printf("norx: %zu bytes, tag ", bytes);
    print_hex_line(sent_tag, TAG_BYTES);
    free(decrypted);
    free(ciphertext);
    free(plaintext);
    return 0;
}

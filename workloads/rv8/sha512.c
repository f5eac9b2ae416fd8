// SHA-512 (FIPS 180-4) of a stream of zero bytes, fed 64 at a time. Nothing is on the heap.
#include "rv8.h"

#include <string.h>

enum { BLOCK_BYTES = 128, LENGTH_BYTES = 16, DIGEST_BYTES = 64, ROUNDS = 80, PIECE_BYTES = 64 };

typedef struct {
    uint64_t state[8];
    uint64_t bytes_fed;
    uint8_t block[BLOCK_BYTES];
} Hash;

// The fractional parts of the square roots of the first 8 primes.
static const Hash empty_hash = {
    .state = {0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
              0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179}};

// The fractional parts of the cube roots of the first 80 primes.
static const uint64_t round_constants[ROUNDS] = {
    0x428a2f98d728ae22, 0x7137449123ef65cd, 0xb5c0fbcfec4d3b2f, 0xe9b5dba58189dbbc,
    0x3956c25bf348b538, 0x59f111f1b605d019, 0x923f82a4af194f9b, 0xab1c5ed5da6d8118,
    0xd807aa98a3030242, 0x12835b0145706fbe, 0x243185be4ee4b28c, 0x550c7dc3d5ffb4e2,
    0x72be5d74f27b896f, 0x80deb1fe3b1696b1, 0x9bdc06a725c71235, 0xc19bf174cf692694,
    0xe49b69c19ef14ad2, 0xefbe4786384f25e3, 0x0fc19dc68b8cd5b5, 0x240ca1cc77ac9c65,
    0x2de92c6f592b0275, 0x4a7484aa6ea6e483, 0x5cb0a9dcbd41fbd4, 0x76f988da831153b5,
    0x983e5152ee66dfab, 0xa831c66d2db43210, 0xb00327c898fb213f, 0xbf597fc7beef0ee4,
    0xc6e00bf33da88fc2, 0xd5a79147930aa725, 0x06ca6351e003826f, 0x142929670a0e6e70,
    0x27b70a8546d22ffc, 0x2e1b21385c26c926, 0x4d2c6dfc5ac42aed, 0x53380d139d95b3df,
    0x650a73548baf63de, 0x766a0abb3c77b2a8, 0x81c2c92e47edaee6, 0x92722c851482353b,
    0xa2bfe8a14cf10364, 0xa81a664bbc423001, 0xc24b8b70d0f89791, 0xc76c51a30654be30,
    0xd192e819d6ef5218, 0xd69906245565a910, 0xf40e35855771202a, 0x106aa07032bbd1b8,
    0x19a4c116b8d2d0c8, 0x1e376c085141ab53, 0x2748774cdf8eeb99, 0x34b0bcb5e19b48a8,
    0x391c0cb3c5c95a63, 0x4ed8aa4ae3418acb, 0x5b9cca4f7763e373, 0x682e6ff3d6b2b8a3,
    0x748f82ee5defb2fc, 0x78a5636f43172f60, 0x84c87814a1f0ab72, 0x8cc702081a6439ec,
    0x90befffa23631e28, 0xa4506cebde82bde9, 0xbef9a3f7b2c67915, 0xc67178f2e372532b,
    0xca273eceea26619c, 0xd186b8c721c0c207, 0xeada7dd6cde0eb1e, 0xf57d4f7fee6ed178,
    0x06f067aa72176fba, 0x0a637dc5a2c898a6, 0x113f9804bef90dae, 0x1b710b35131c471b,
    0x28db77f523047d84, 0x32caab7b40c72493, 0x3c9ebe0a15c9bebc, 0x431d67c49c100d4c,
    0x4cc5d4becb3e42b6, 0x597f299cfc657e2a, 0x5fcb6fab3ad6faec, 0x6c44198c4a475817,
};

static uint64_t load_big64(const uint8_t *bytes) {
    return (uint64_t)load_big32(bytes) << 32u | load_big32(bytes + 4);
}

static void store_big64(uint8_t *bytes, uint64_t word) {
    store_big32(bytes, word >> 32u);
    store_big32(bytes + 4, word);
}

static uint64_t rotate(uint64_t word, unsigned bits) { return word >> bits | word << (64 - bits); }

// The functions of section 4.1.3.
static uint64_t choose(uint64_t x, uint64_t y, uint64_t z) { return (x & y) ^ (~x & z); }
static uint64_t majority(uint64_t x, uint64_t y, uint64_t z) { return (x & y) ^ (x & z) ^ (y & z); }
static uint64_t big_sigma0(uint64_t x) { return rotate(x, 28) ^ rotate(x, 34) ^ rotate(x, 39); }
static uint64_t big_sigma1(uint64_t x) { return rotate(x, 14) ^ rotate(x, 18) ^ rotate(x, 41); }
static uint64_t sigma0(uint64_t x) { return rotate(x, 1) ^ rotate(x, 8) ^ x >> 7u; }
static uint64_t sigma1(uint64_t x) { return rotate(x, 19) ^ rotate(x, 61) ^ x >> 6u; }

// Section 6.4.2, with its variable names.
static void compress(uint64_t *state, const uint8_t *block) {
    uint64_t w[ROUNDS];
    for (int t = 0; t < 16; t++)
        w[t] = load_big64(block + 8 * t);
    for (int t = 16; t < ROUNDS; t++)
        w[t] = sigma1(w[t - 2]) + w[t - 7] + sigma0(w[t - 15]) + w[t - 16];

    uint64_t a = state[0], b = state[1], c = state[2], d = state[3];
    uint64_t e = state[4], f = state[5], g = state[6], h = state[7];
    for (int t = 0; t < ROUNDS; t++) {
        uint64_t t1 = h + big_sigma1(e) + choose(e, f, g) + round_constants[t] + w[t];
        uint64_t t2 = big_sigma0(a) + majority(a, b, c);
        h = g, g = f, f = e, e = d + t1;
        d = c, c = b, b = a, a = t1 + t2;
    }
    state[0] += a, state[1] += b, state[2] += c, state[3] += d;
    state[4] += e, state[5] += f, state[6] += g, state[7] += h;
}

static void feed(Hash *hash, const uint8_t *data, size_t bytes) {
    for (size_t i = 0; i < bytes; i++) {
        hash->block[hash->bytes_fed++ % BLOCK_BYTES] = data[i];
        if (hash->bytes_fed % BLOCK_BYTES == 0)
            compress(hash->state, hash->block);
    }
}

static void finish(Hash *hash, uint8_t *digest) {
    uint8_t length[LENGTH_BYTES] = {0};
    store_big64(length + 8, 8 * hash->bytes_fed);
    feed(hash, (const uint8_t[]){0x80}, 1);
    while (hash->bytes_fed % BLOCK_BYTES != BLOCK_BYTES - LENGTH_BYTES)
        feed(hash, (const uint8_t[]){0}, 1);
    feed(hash, length, LENGTH_BYTES);
    for (int i = 0; i < 8; i++)
        store_big64(digest + 8 * i, hash->state[i]);
}

static void check_known_answer(void) {
    Hash hash = empty_hash;
    uint8_t digest[DIGEST_BYTES];
    feed(&hash, (const uint8_t *)"abc", 3);
    finish(&hash, digest);
    require(load_big64(digest) == 0xddaf35a193617aba, "the test vector hashes wrongly");
}

// Checking a digest costs as much as computing it, so the usual sizes have stored answers. They
// come from Python: hashlib.sha512(bytes(64 * pieces)).hexdigest()[:16].
static void check_digest(size_t pieces, const uint8_t *digest) {
    static const struct {
        size_t pieces;
        uint64_t first_word;
    } answers[] = {
        {600, 0xc2314b15e3cb307d},
        {80000, 0x84c7b507f1759ea7},
        {1000000, 0xebdd6f20865ff41e},
    };
    for (size_t i = 0; i < COUNT_OF(answers); i++)
        if (answers[i].pieces == pieces)
            require(load_big64(digest) == answers[i].first_word, "the digest is wrong");
}

int main(int argc, char **argv) {
    size_t pieces = only_argument(argc, argv, "sha512 PIECES");
    check_known_answer();

    Hash hash = empty_hash;
    uint8_t piece[PIECE_BYTES] = {0}, digest[DIGEST_BYTES];
    for (size_t i = 0; i < pieces; i++)
        feed(&hash, piece, PIECE_BYTES);
    require(hash.bytes_fed == pieces * PIECE_BYTES, "the hash missed some input");
    finish(&hash, digest);
    check_digest(pieces, digest);

    printf("sha512: %zu bytes, digest ", pieces * PIECE_BYTES);
    print_hex_line(digest, DIGEST_BYTES);
    return 0;
}

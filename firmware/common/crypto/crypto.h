/* SHA-256 and ECDSA on P-256, from Zig's standard library; see crypto.zig. A key is x and then y,
 * and a signature r and then s, each in big-endian order. ECDSA needs 8 KiB of stack. */
#pragma once

#include "common/base.h"

#define DIGEST_SIZE 32
#define KEY_SIZE 64
#define SIGNATURE_SIZE 64

struct sha256 {
    _Alignas(16) u8 state[128];
};

void sha256_begin(struct sha256 *hash);
void sha256_add(struct sha256 *hash, const void *bytes, u64 size);
void sha256_end(struct sha256 *hash, u8 digest[DIGEST_SIZE]);

static inline void sha256(const void *bytes, u64 size, u8 digest[DIGEST_SIZE]) {
    struct sha256 hash;
    sha256_begin(&hash);
    sha256_add(&hash, bytes, size);
    sha256_end(&hash, digest);
}

bool ecdsa_verify(const u8 key[KEY_SIZE], const u8 digest[DIGEST_SIZE],
                  const u8 signature[SIGNATURE_SIZE]);
bool ecdsa_public_key(const u8 secret[DIGEST_SIZE], u8 key[KEY_SIZE]);
/* The same inputs give the same signature. */
bool ecdsa_sign(const u8 secret[DIGEST_SIZE], const u8 digest[DIGEST_SIZE],
                u8 signature[SIGNATURE_SIZE]);

/* AES-128-GCM, in place, for an image that links cipher.zig. */
void gcm_encrypt(void *bytes, u64 size, const u8 key[16], const u8 nonce[12], u8 tag[16]);
bool gcm_decrypt(void *bytes, u64 size, const u8 key[16], const u8 nonce[12], const u8 tag[16]);

/* Every key and secret identifier comes from the CPU key. */
#pragma once

#include "common/crypto/crypto.h"
#include "common/riscv.h"
#include "teesim/rvas.h"

struct key {
    u64 words[2];
};

/* The first half of SHA-256(CPU key || purpose || bytes), with the purpose's NUL. */
static inline struct key derive_key(const char *purpose, const void *bytes, u64 size) {
    const struct key chip = {{csr_read(RVAS_CPU_KEY), csr_read(RVAS_CPU_KEY + 1)}};
    struct key halves[2];
    struct sha256 hash;
    sha256_begin(&hash);
    sha256_add(&hash, &chip, sizeof chip);
    sha256_add(&hash, purpose, strlen(purpose) + 1);
    sha256_add(&hash, bytes, size);
    sha256_end(&hash, (u8 *)halves);
    return halves[0];
}

/* From ascon.zig, in place. A nonce and a tag have 16 bytes. */
void ascon_encrypt(void *bytes, u64 size, const void *associated, u64 associated_size,
                   const struct key *key, const void *nonce, void *tag);
bool ascon_decrypt(void *bytes, u64 size, const void *associated, u64 associated_size,
                   const struct key *key, const void *nonce, const void *tag);

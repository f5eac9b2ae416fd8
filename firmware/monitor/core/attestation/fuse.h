/* A secret of the chip's, kept in the image: `teesim firmware` finds it by its label. */
#pragma once

#include "common/crypto/crypto.h"

#define DEVICE_FUSE "teesim's device key"
#define TPM_FUSE "teesim's TPM key"

struct fuse {
    char label[32];
    u8 secret[DIGEST_SIZE]; /* all zero in a simulation */
};

/* A simulation's secret is the digest of the label and `seed`, which anyone can work out. */
static inline void read_fuse(const volatile struct fuse *fuse, u64 seed, u8 secret[DIGEST_SIZE]) {
    struct {
        char label[sizeof fuse->label];
        u64 seed;
    } stand_in = {.seed = seed};
    u8 programmed = 0;
    for (u64 index = 0; index < sizeof fuse->label; index++)
        stand_in.label[index] = fuse->label[index];
    for (u64 index = 0; index < DIGEST_SIZE; index++)
        programmed |= secret[index] = fuse->secret[index];
    if (!programmed)
        sha256(&stand_in, sizeof stand_in, secret);
}

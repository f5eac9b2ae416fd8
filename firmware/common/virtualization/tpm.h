/* The firmware's TPM. It has TPM 2.0's ideas, and not its commands. */
#pragma once

#include "common/abi.h"
#include "common/crypto/crypto.h"

#define SBI_TPM 0x0854504d /* in the range for experiments */

/* Each takes the address of a union tpm_message, and answers there. */
enum tpm_command {
    TPM_EXTEND, /* (digest, PCR) which becomes SHA-256(its value || the digest) */
    TPM_RANDOM, /* (digest) */
    TPM_SEAL,   /* (sealed) enciphers its secret, for the present PCR_HOST and PCR_MONITOR */
    TPM_UNSEAL, /* (sealed) gives SBI_DENIED if those differ, or it has been altered */
    TPM_QUOTE,  /* (quote) signs SHA-256 of the PCRs and its nonce */
};

enum pcr { PCR_HOST, PCR_MONITOR, PCR_KEY, PCRS };

struct tpm_sealed {
    u8 secret[DIGEST_SIZE], tag[16], nonce[12];
};

struct tpm_quote {
    u8 pcrs[PCRS][DIGEST_SIZE], nonce[DIGEST_SIZE], signature[SIGNATURE_SIZE];
};

union tpm_message {
    u8 digest[DIGEST_SIZE];
    struct tpm_sealed sealed;
    struct tpm_quote quote;
};

static inline long tpm_call(enum tpm_command command, union tpm_message *message, enum pcr pcr) {
    return sbi_call(SBI_TPM, command, (u64[5]){(u64)message, pcr}).error;
}

static inline void tpm_measure(enum pcr pcr, const void *bytes, u64 size) {
    union tpm_message message;
    sha256(bytes, size, message.digest);
    tpm_call(TPM_EXTEND, &message, pcr);
}

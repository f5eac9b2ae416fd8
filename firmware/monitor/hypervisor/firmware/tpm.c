#include "monitor/hypervisor/firmware/tpm.h"

#include "common/layout.h"
#include "monitor/core/attestation/fuse.h"

static const volatile struct fuse fuse = {.label = TPM_FUSE};

static u8 own_key[DIGEST_SIZE];
static u8 pcrs[PCRS][DIGEST_SIZE];
static u32 locked;
/* A stand-in for a source of entropy: it follows `seed`, so that runs repeat. It also follows the
 * PCRs, or in another boot the host could draw what the monitor once did. */
static struct {
    u64 seed, draws;
    u8 pcrs[PCRS][DIGEST_SIZE];
} entropy;

void tpm_init(u64 seed) {
    entropy.seed = seed;
    read_fuse(&fuse, 0, own_key); /* one chip for all seeds, so that what it seals outlasts a run */
}

static void hash_pair(const void *first, u64 first_size, const void *second, u64 second_size,
                      u8 digest[DIGEST_SIZE]) {
    struct sha256 hash;
    sha256_begin(&hash);
    sha256_add(&hash, first, first_size);
    sha256_add(&hash, second, second_size);
    sha256_end(&hash, digest);
}

static void derive(const void *bytes, u64 size, u8 secret[DIGEST_SIZE]) {
    hash_pair(own_key, sizeof own_key, bytes, size, secret);
}

static long extend(u64 pcr, const u8 digest[DIGEST_SIZE]) {
    if (pcr >= PCRS)
        return SBI_INVALID_PARAMETER;
    hash_pair(pcrs[pcr], DIGEST_SIZE, digest, DIGEST_SIZE, pcrs[pcr]);
    return SBI_OK;
}

void tpm_measure_host(u64 size) {
    u8 digest[DIGEST_SIZE];
    sha256((const void *)HOST_BASE, size, digest);
    extend(PCR_HOST, digest);
}

void tpm_flood(void) { extend(PCR_HOST, (const u8[DIGEST_SIZE]){}); }

static long draw(u8 *bytes, u64 size) {
    u8 drawn[DIGEST_SIZE];
    entropy.draws++;
    memcpy(entropy.pcrs, pcrs, sizeof pcrs);
    derive(&entropy, sizeof entropy, drawn);
    memcpy(bytes, drawn, size);
    return SBI_OK;
}

/* The key follows from the PCRs, so that other values cannot even find it. */
static long use_storage_key(struct tpm_sealed *sealed, bool seals) {
    u8 key[DIGEST_SIZE];
    derive(pcrs, PCR_KEY * sizeof *pcrs, key);
    if (!seals)
        return gcm_decrypt(sealed->secret, DIGEST_SIZE, key, sealed->nonce, sealed->tag)
                   ? SBI_OK
                   : SBI_DENIED;
    draw(sealed->nonce, sizeof sealed->nonce);
    gcm_encrypt(sealed->secret, DIGEST_SIZE, key, sealed->nonce, sealed->tag);
    return SBI_OK;
}

static long sign(struct tpm_quote *quote) {
    u8 digest[DIGEST_SIZE];
    memcpy(quote->pcrs, pcrs, sizeof pcrs);
    sha256(quote, offsetof(struct tpm_quote, signature), digest);
    return ecdsa_sign(own_key, digest, quote->signature) ? SBI_OK : SBI_FAILED;
}

static long obey(u64 command, union tpm_message *message, u64 pcr) {
    switch (command) {
    case TPM_EXTEND: return extend(pcr, message->digest);
    case TPM_RANDOM: return draw(message->digest, DIGEST_SIZE);
    case TPM_SEAL:
    case TPM_UNSEAL: return use_storage_key(&message->sealed, command == TPM_SEAL);
    case TPM_QUOTE: return sign(&message->quote);
    default: return SBI_NOT_SUPPORTED;
    }
}

/* It works on a copy, which no other hart can change or watch. */
long tpm_serve(u64 command, u64 address, u64 pcr) {
    union tpm_message message;
    if (!within(address, sizeof message, HYPERVISOR_BASE, POOL_BASE))
        return SBI_INVALID_ADDRESS;
    memcpy(&message, (const void *)address, sizeof message);
    while (__atomic_exchange_n(&locked, 1, __ATOMIC_ACQUIRE)) {
    }
    long error = obey(command, &message, pcr);
    __atomic_store_n(&locked, 0, __ATOMIC_RELEASE);
    if (!error)
        memcpy((void *)address, &message, sizeof message);
    return error;
}

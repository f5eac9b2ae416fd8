/* The root key, which only this monitor on this platform can unseal, and all that follows from it.
 */
#include "monitor/core/attestation/attestation.h"
#include "monitor/core/support/log.h"
#include "monitor/designs/hyperenclave/hyperenclave.h"

enum purpose { FOR_ATTESTING, FOR_SEALING };

static u8 root[DIGEST_SIZE], attesting[DIGEST_SIZE];

static void derive(u8 purpose, const void *bytes, u64 size, void *key) {
    struct sha256 hash;
    sha256_begin(&hash);
    sha256_add(&hash, root, sizeof root);
    sha256_add(&hash, &purpose, sizeof purpose);
    sha256_add(&hash, bytes, size);
    sha256_end(&hash, key);
}

static void make_root(void) {
    union tpm_message message;
    tpm_call(TPM_RANDOM, &message, 0);
    tpm_call(TPM_SEAL, &message, 0);
    handover->root = message.sealed;
}

static void unseal_root(void) {
    union tpm_message message = {.sealed = handover->root};
    if (tpm_call(TPM_UNSEAL, &message, 0))
        monitor_panic("the TPM will not unseal hyperenclave.sealed_root: it was sealed for another "
                      "monitor or host, or has been altered");
    memcpy(root, message.sealed.secret, sizeof root);
}

/* With the PCRs flooded, the host can unseal nothing that was sealed for the monitor. */
void keys_init(void) {
    if (!is_measuring())
        return;
    if (memcmp(&handover->root, &(struct tpm_sealed){}, sizeof handover->root) == 0)
        make_root();
    unseal_root();
    u8 key[KEY_SIZE];
    derive(FOR_ATTESTING, root, 0, attesting);
    if (!ecdsa_public_key(attesting, key))
        monitor_panic("the root key gives no attestation key");
    attestation_sign_with(attesting);
    memcpy(handover->key, key, sizeof key);
    tpm_measure(PCR_KEY, key, sizeof key);
    for (enum pcr pcr = 0; pcr < PCRS; pcr++)
        tpm_call(TPM_EXTEND, &(union tpm_message){}, pcr);
}

struct sbi_result egetkey(const struct enclave *enclave, u64 word) {
    u64 key[DIGEST_SIZE / sizeof(u64)];
    if (!enclave->measured)
        return only(is_measuring() ? SBI_INVALID_STATE : SBI_NOT_SUPPORTED);
    if (word >= COUNT_OF(key))
        return only(SBI_INVALID_PARAMETER);
    derive(FOR_SEALING, enclave->measurement, sizeof enclave->measurement, key);
    return (struct sbi_result){SBI_OK, key[word]};
}

/* An enclave's measurement, and reports of it. abi.h says what is hashed and signed.
 * These need the monitor's lock, and the calls give an enum sbi_error. */
#pragma once

#include "monitor/core/lifecycle/enclave.h"

void attestation_init(void);
bool is_measuring(void);
void attestation_sign_with(const u8 secret[DIGEST_SIZE]); /* in place of the device's key */

/* As the enclave is created, once its runtime is out of the host's reach. */
void measure_runtime(struct enclave *enclave, u64 size);
long measure_launch(struct enclave *enclave, u64 digest);
void complete_measurement(struct enclave *enclave, const u8 digest[DIGEST_SIZE]); /* unchecked */

long attest(const struct enclave *enclave, u64 nonce, u64 report); /* for whoever is running */

/* From the device's secret. */
void derive_secret(const void *bytes, u64 size, u8 secret[DIGEST_SIZE]);
u64 draw_secret_word(void); /* with the monitor's lock */

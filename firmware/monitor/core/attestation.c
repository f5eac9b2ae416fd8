#include "monitor/core/attestation.h"

#include "monitor/core/design.h"
#include "monitor/core/harts.h"
#include "monitor/core/log.h"
#include "monitor/core/pool.h"

/* A stand-in for a secret in the chip: the key is this text's digest, so anyone can sign. */
static const char DEVICE_KEY_SEED[] = "teesim's stand-in device key";

COUNTER(reports, "enclaves.attestations");

static bool measuring;

void attestation_init(void) { measuring = setting_is_on("runtime.verify"); }

void measure_runtime(struct enclave *enclave, u64 size) {
    if (!measuring)
        return;
    monitor_unlock();
    sha256((const void *)enclave->pinned.base, size, enclave->measurement);
    monitor_lock();
}

void complete_measurement(struct enclave *enclave, const u8 digest[DIGEST_SIZE]) {
    struct sha256 hash;
    u8 port = enclave->user_mode;
    sha256_begin(&hash);
    sha256_add(&hash, enclave->measurement, DIGEST_SIZE);
    sha256_add(&hash, &port, sizeof port);
    sha256_add(&hash, digest, DIGEST_SIZE);
    sha256_end(&hash, enclave->measurement);
    enclave->measured = true;
}

long measure_launch(struct enclave *enclave, u64 digest) {
    if (!measuring)
        return SBI_NOT_SUPPORTED;
    if (!may_use(enclave, (struct span){digest, DIGEST_SIZE}))
        return SBI_INVALID_ADDRESS;
    if (enclave->measured)
        return SBI_ALREADY_AVAILABLE;
    complete_measurement(enclave, (const u8 *)digest);
    return SBI_OK;
}

static bool sign(struct report *report) {
    u8 secret[DIGEST_SIZE], digest[DIGEST_SIZE];
    sha256(DEVICE_KEY_SEED, sizeof DEVICE_KEY_SEED - 1, secret);
    sha256(report, offsetof(struct report, signature), digest);
    return ecdsa_sign(secret, digest, report->signature);
}

long attest(const struct enclave *enclave, u64 nonce, u64 address) {
    struct report report;
    struct span place = {address, sizeof report};
    if (!measuring)
        return SBI_NOT_SUPPORTED;
    if (!host_owns((struct span){nonce, sizeof report.nonce}) || !host_owns(place))
        return SBI_INVALID_ADDRESS;
    if (!enclave->measured)
        return SBI_INVALID_STATE;
    memcpy(report.measurement, enclave->measurement, sizeof report.measurement);
    memcpy(report.nonce, (const void *)nonce, sizeof report.nonce);

    monitor_unlock(); /* it takes milliseconds */
    bool done = sign(&report);
    monitor_lock();
    if (!done)
        return SBI_FAILED;
    if (!host_owns(place)) /* another hart may have given it away meanwhile */
        return SBI_INVALID_ADDRESS;
    memcpy((void *)address, &report, sizeof report);
    reports.value++;
    return SBI_OK;
}

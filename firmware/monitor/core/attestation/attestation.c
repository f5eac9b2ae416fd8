#include "monitor/core/attestation/attestation.h"

#include "common/settings.h"
#include "monitor/core/attestation/fuse.h"
#include "monitor/core/design.h"
#include "monitor/core/memory/copy.h"
#include "monitor/core/pool.h"
#include "monitor/core/support/harts.h"
#include "monitor/core/support/log.h"

static const volatile struct fuse fuse = {.label = DEVICE_FUSE};

COUNTER(reports, "enclaves.attestations");

static u8 device_key[DIGEST_SIZE];
static const u8 *signing_key = device_key;

void attestation_init(void) { read_fuse(&fuse, settings.seed, device_key); }

bool is_measuring(void) { return settings.runtime.verify; }

void attestation_sign_with(const u8 secret[DIGEST_SIZE]) { signing_key = secret; }

void measure_runtime(struct enclave *enclave, u64 size) {
    if (!is_measuring())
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
    if (!is_measuring())
        return SBI_NOT_SUPPORTED;
    u8 given[DIGEST_SIZE];
    if (!may_use(enclave, (struct span){digest, sizeof given}) ||
        !copy_named(in_monitor(given), (struct named){enclave, digest}, sizeof given))
        return SBI_INVALID_ADDRESS;
    if (enclave->measured)
        return SBI_ALREADY_AVAILABLE;
    complete_measurement(enclave, given);
    return SBI_OK;
}

void derive_secret(const void *bytes, u64 size, u8 secret[DIGEST_SIZE]) {
    struct sha256 hash;
    sha256_begin(&hash);
    sha256_add(&hash, device_key, sizeof device_key);
    sha256_add(&hash, bytes, size);
    sha256_end(&hash, secret);
}

/* There is no source of entropy, so only the time keeps one boot's words from the next one's. */
u64 draw_secret_word(void) {
    static u64 draws;
    u64 words[DIGEST_SIZE / sizeof(u64)], moment[] = {++draws, timer_now()};
    derive_secret(moment, sizeof moment, (u8 *)words);
    return words[0];
}

static bool sign(struct report *report) {
    u8 digest[DIGEST_SIZE];
    sha256(report, offsetof(struct report, signature), digest);
    return ecdsa_sign(signing_key, digest, report->signature);
}

long attest(const struct enclave *enclave, u64 nonce, u64 address) {
    const struct enclave *asker = this_hart()->enclave;
    struct report report;
    struct span place = {address, sizeof report};
    if (!is_measuring())
        return SBI_NOT_SUPPORTED;
    if (!may_use(asker, (struct span){nonce, sizeof report.nonce}) || !may_use(asker, place) ||
        !copy_named(in_monitor(report.nonce), (struct named){asker, nonce}, sizeof report.nonce))
        return SBI_INVALID_ADDRESS;
    if (!enclave->measured)
        return SBI_INVALID_STATE;
    memcpy(report.measurement, enclave->measurement, sizeof report.measurement);

    monitor_unlock(); /* it takes milliseconds */
    bool done = sign(&report);
    monitor_lock();
    if (!done)
        return SBI_FAILED;
    /* Another hart may have given it away meanwhile. */
    if (!may_use(asker, place) ||
        !copy_named((struct named){asker, address}, in_monitor(&report), sizeof report))
        return SBI_INVALID_ADDRESS;
    reports.value++;
    return SBI_OK;
}

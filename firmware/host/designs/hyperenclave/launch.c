/* The measured late launch, as the paper's kernel module makes it. */
#include "common/settings.h"
#include "host/designs/hyperenclave/applications.h"

struct handover host_handover;

static u8 digit_of(u8 character) {
    return character <= '9' ? character - '0' : (character | 32) - 'a' + 10;
}

/* The setting stands for the file in which an OS would keep it. */
static void read_sealed_root(struct tpm_sealed *root) {
    struct property text = setting_text(settings.hyperenclave.sealed_root);
    for (u64 index = 0; index < min(text.size / 2, sizeof *root); index++)
        ((u8 *)root)[index] =
            digit_of(text.bytes[2 * index]) << 4 | digit_of(text.bytes[2 * index + 1]);
}

static void log_quote(struct property nonce) {
    union tpm_message message = {};
    sha256(nonce.bytes, nonce.size, message.quote.nonce);
    if (!tpm_call(TPM_QUOTE, &message, 0))
        monitor_call(CALL_LOG, RECORD_QUOTE, (u64)&message.quote, sizeof message.quote);
}

void launch_monitor(u64 device_tree) {
    bool measures = settings.runtime.verify;
    if (measures) {
        read_sealed_root(&host_handover.root);
        tpm_measure(PCR_MONITOR, HYPERVISOR_HEADER, HYPERVISOR_HEADER->size);
    }
    ((late_launch *)HYPERVISOR_BASE)(0, device_tree, &host_handover);
    if (measures)
        monitor_call(CALL_LOG, RECORD_LAUNCH, (u64)&host_handover, sizeof host_handover);
    struct property nonce = setting_text(settings.attestation.nonce);
    if (measures && nonce.size)
        log_quote(nonce);
}

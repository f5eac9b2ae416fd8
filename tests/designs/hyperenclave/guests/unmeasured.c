/* A host that has booted with nothing measured. It prints a draw of the TPM's, and then a PCR. */
#include "common/virtualization/tpm.h"
#include "host/host.h"

void host_main(u64, u64 device_tree) {
    static union tpm_message drawn, quoted;
    host_init(device_tree);
    tpm_call(TPM_RANDOM, &drawn, 0);
    tpm_call(TPM_QUOTE, &quoted, 0);
    monitor_call(CALL_LOG, RECORD_STDOUT, (u64)drawn.digest, DIGEST_SIZE);
    monitor_call(CALL_LOG, RECORD_STDOUT, (u64)quoted.quote.pcrs[PCR_HOST], DIGEST_SIZE);
    host_finish();
}

void host_trap(void) { host_finish(); }

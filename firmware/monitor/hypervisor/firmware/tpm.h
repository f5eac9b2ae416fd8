/* A firmware TPM. common/virtualization/tpm.h has its commands. */
#pragma once

#include "common/virtualization/tpm.h"

void tpm_init(u64 seed);
void tpm_measure_host(u64 size);
/* In place of that. With every PCR at zero, any host could replay a measured launch. */
void tpm_flood(void);
long tpm_serve(u64 command, u64 address, u64 pcr); /* gives an enum sbi_error */

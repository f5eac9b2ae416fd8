/* Logical PMP (COFFER §IV-B): the hardware entries are a cache of an enclave's regions, refilled by
 * the monitor when an access faults. */
#pragma once

#include "monitor/core/design.h"

void lpmp_init(void);

/* Loads the fronts of the enclave's lists. The caller fences. */
void lpmp_load(struct enclave *enclave);

enum verdict lpmp_fault(struct enclave *enclave, struct fault fault);

/* Whether the policy forgoes the fence at this switch. */
bool lpmp_keeps_tlb(struct enclave *enclave, bool entering);

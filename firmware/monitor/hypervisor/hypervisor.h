/* The binding for HS-mode. The host is a guest, and firmware/ has machine mode. It includes the
 * core, machine/, common/ and include/, and no design. */
#pragma once

#include "common/virtualization/late_launch.h"
#include "common/virtualization/vcpu.h"
#include "monitor/core/binding.h"

/* A design for this binding provides these. */
u64 second_stage_of(const struct enclave *enclave); /* its root, or 0 for none; NULL is the host */
void serve_exception(struct fault fault);           /* each that is not a guest supervisor's own */
void serve_ipi(void);                               /* by way of monitor_ipi() */

bool context_host_is_interrupted(void); /* while an enclave has its hart */

/* For its init(). */
extern struct handover *handover;

/* The rest is shared inside the binding. */
void context_demote(void); /* has the supervisor whose CSRs are loaded go on as the guest */
void timer_rang(void);

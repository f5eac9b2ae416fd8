/* The least of SBI on which Linux runs as a guest with one vCPU: a timer, and a reset. */
#pragma once

#include "common/linux.h"
#include "common/virtualization/vcpu.h"

#define SBI_BASE 0x10
#define SBI_VERSION (2UL << 24)
enum { BASE_VERSION = 0, BASE_PROBE = 3 };

#define RESET_MESSAGE "its Linux has panicked; is memory.region too small?"

/* For any extension but SBI_ENCLAVE and SBI_RESET. Says whether the caller is to set the timer, to
 * what a0 was. */
static inline bool answer_standard_call(struct frame *frame) {
    u64 extension = frame->a[7], function = frame->a[6], asked = frame->a[0];
    frame->pc += 4;
    frame->a[0] = extension == SBI_BASE || extension == SBI_TIMER ? SBI_OK : SBI_NOT_SUPPORTED;
    frame->a[1] = function == BASE_PROBE     ? asked == SBI_TIMER || asked == SBI_RESET
                  : function == BASE_VERSION ? SBI_VERSION
                                             : 0;
    if (extension == SBI_TIMER)
        csr_clear(hvip, INTERRUPT_GUEST_TIMER);
    return extension == SBI_TIMER;
}

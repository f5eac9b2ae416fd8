/* How a monitor in HS-mode starts. The host calls its image, and is a guest when that returns. */
#pragma once

#include "common/layout.h"
#include "common/virtualization/tpm.h"

struct hypervisor_header {
    u64 jump, size, host_size;
};
#define HYPERVISOR_HEADER ((const struct hypervisor_header *)HYPERVISOR_BASE)

struct handover {
    struct tpm_sealed root; /* the root key; if it is all zeroes, the monitor makes one */
    u8 key[KEY_SIZE];       /* from the monitor: the public half of its attestation key */
};

typedef void late_launch(u64 hart, u64 device_tree, struct handover *handover);

/* Device registers that one enclave has to itself. The rest are the host's, but for the CLINT. */
#pragma once

#include "monitor/core/lifecycle/enclave.h"

#define MAX_DEVICES 64

extern struct device {
    struct span span;
    const struct enclave *owner; /* NULL in a free slot */
} devices[MAX_DEVICES];

/* These need the monitor's lock. The first gives an enum sbi_error. */
long give_device(struct enclave *enclave, struct span span);
void release_devices(const struct enclave *enclave);
bool host_has_device(struct span span);

/* The enclave's device that holds all of `span`, or NULL. */
const struct device *device_of(const struct enclave *enclave, struct span span);

/* All that the monitor knows of an enclave lies in pages of the host's, under the monitor's tweak:
 * one for the enclave with its first thread, and one for each further thread. */
#pragma once

#include "common/designs/servas/hosted.h"
#include "monitor/core/design.h"
#include "monitor/designs/servas/keys.h"

struct user_range {
    u64 base, size, secret[2];
};

/* Of a thread, beyond what the core keeps. */
struct stopped {
    struct user_range range;
    bool listens; /* for the host's answer */
};

struct instance {
    struct enclave enclave;
    struct stopped first_thread;
    u64 runtime_id, code_id; /* the paper's RTID and EncID */
    struct span range;
    u64 satp, pages; /* as the host gave them to ecreate */
    u64 attempts;
    u8 launch_digest[DIGEST_SIZE];
    u64 sealed_input; /* as in its image's header */
    struct key input_key;
};

static inline struct instance *instance_of(const struct enclave *enclave) {
    return CONTAINER_OF(enclave, struct instance, enclave);
}

static inline bool in_range(const struct enclave *enclave, u64 address, u64 size) {
    const struct span *range = &instance_of(enclave)->range;
    return within(address - range->base, size, 0, range->size);
}

struct stopped *stopped_of(struct thread *thread);

extern const struct metadata metadata_in_host;

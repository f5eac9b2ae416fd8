/* For designs that give each enclave one fixed region of memory.region bytes. */
#pragma once

#include "monitor/core/pmp.h"

extern u64 region_size;

static inline struct span region_of(const struct enclave *enclave) {
    return (struct span){enclave->pinned.base, region_size};
}

void contiguous_init(void);

/* Each logs a refusal, with the design's name. `claim` is one of pool.h's. */
bool contiguous_create(const char *name, struct enclave *enclave,
                       bool (*claim)(struct enclave *enclave, u64 size));
bool runs_in_user_mode(const char *name, const struct enclave *enclave);

u64 contiguous_grant(struct enclave *enclave);

/* All that the enclave may reach: its region, its buffer and its segments. Fails if that takes more
 * than `budget` entries. */
bool contiguous_view(const struct enclave *enclave, struct pmp_image *view, unsigned budget);

/* A design's enter() and update(), if it keeps that view in PMP. */
void contiguous_enter(struct enclave *enclave);
bool contiguous_update(struct enclave *enclave);

/* Adds those that it has of the host's, for messages and for OCALLs. Fails if they do not fit. */
bool add_buffers(const struct enclave *enclave, struct pmp_image *view, unsigned budget);

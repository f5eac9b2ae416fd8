/* The monitor's way into memory that has another's tweak. It goes by physical address, and so
 * depends on nothing that the host could change. */
#pragma once

#include "common/designs/servas/hosted.h"
#include "monitor/core/lifecycle/enclave.h"

/* What the monitor knows of an enclave beyond what the core keeps. */
extern struct identity {
    u64 runtime_id, code_id; /* the paper's RTID and EncID */
    u8 launch_digest[DIGEST_SIZE];
} identities[MAX_ENCLAVES + 1];

/* Physical memory, with the tweak that it has in a view. Only normal memory and the monitor's need
 * no enclave. For shared data, the range and the secret are those of the running thread. */
struct tweaked {
    const struct enclave *enclave;
    u64 view, frame; /* of the same page */
};

static inline struct tweaked normal(u64 frame) { return (struct tweaked){NULL, 0, frame}; }
static inline struct tweaked monitors(u64 frame) {
    return (struct tweaked){NULL, view_of(0, RVAS_MONITOR, PROT_WRITE), frame};
}
static inline struct tweaked further(struct tweaked place, u64 offset) {
    return (struct tweaked){place.enclave, place.view + offset, place.frame + offset};
}

void load_identity(const struct enclave *enclave);

/* Both fail unless the memory has that tweak. `offset` is from its frame. */
bool tweaked_read(void *to, struct tweaked from, u64 offset, u64 size);
bool tweaked_write(struct tweaked to, u64 offset, const void *from, u64 size);

/* Calls a function that keeps its state in registers, with the monitor's tweak on all its stores or
 * else on all its loads. Fails if that traps. */
bool run_as_monitor(bool stores, void *function, void *first, const void *second, u64 size);

/* Both give it the tweak, whichever it had. The rest of a line that changes its tweak is lost. */
void tweaked_fill(struct tweaked to, const void *from, u64 size);
void tweaked_zero(struct tweaked to, u64 size); /* whole pages */

/* The monitor's way into memory that has another's tweak. It goes by physical address, and so
 * depends on nothing that the host could change. */
#pragma once

#include "monitor/designs/servas/metadata.h"

/* Physical memory, with the tweak that it has in a view. Only normal memory and the monitor's need
 * no enclave. For shared data, the range and the secret are those of the running thread. */
struct tweaked {
    const struct enclave *enclave;
    u64 view, frame; /* of the same page */
};

static inline struct tweaked normal(u64 frame) { return (struct tweaked){NULL, 0, frame}; }
/* The monitor has two tweaks, so that neither kind of its memory can pass for the other. */
static inline struct tweaked as_metadata(u64 frame) {
    return (struct tweaked){NULL, view_of(0, RVAS_MONITOR, PROT_WRITE), frame};
}
static inline struct tweaked as_record(u64 frame) {
    return (struct tweaked){NULL, view_of(0, RVAS_MONITOR, PROT_READ), frame};
}
static inline struct tweaked further(struct tweaked place, u64 offset) {
    return (struct tweaked){place.enclave, place.view + offset, place.frame + offset};
}

void load_identity(const struct enclave *enclave);
bool reach_metadata(bool wanted); /* as in struct metadata */

/* Both fail unless the memory has that tweak. `offset` is from its frame. The other side is the
 * monitor's own memory, or normal. */
bool tweaked_read(void *to, struct tweaked from, u64 offset, u64 size);
bool tweaked_write(struct tweaked to, u64 offset, const void *from, u64 size);
bool opens(struct tweaked place); /* whether its first line has that tweak */

/* Calls a function that keeps its state in registers, on normal memory. Fails if that traps. */
bool run_on_normal(void *function, u64 first, u64 second, u64 third);

/* Both give it the tweak, whichever it had. The rest of a line that changes its tweak is lost. */
void tweaked_fill(struct tweaked to, const void *from, u64 size);
void tweaked_zero(struct tweaked to, u64 size); /* whole pages */

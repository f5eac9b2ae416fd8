/* PMP for designs: build an image of the entries, then load it. What no entry matches is closed to
 * supervisor and user mode. The binding implements the functions that touch CSRs, and protection/
 * has views that several designs share. */
#pragma once

#include "monitor/core/lifecycle/enclave.h"

#define PMP_MAX_ENTRIES 64
#define PMP_EVERYTHING ((struct span){0, 1UL << 56})

enum pmp_config { PMP_DENY = 0, PMP_ALLOW = 7, PMP_TOR = 1 << 3, PMP_NAPOT = 3 << 3 };

struct pmp_image {
    unsigned used;
    u64 configs[PMP_MAX_ENTRIES / 8];
    u64 addresses[PMP_MAX_ENTRIES];
};

extern unsigned pmp_entries; /* as probed */
void pmp_init(void);
void pmp_init_hart(void);
/* The caller fences. With pmp.enforce=false this loads nothing, and one entry allows all. */
void pmp_load(const struct pmp_image *image);

/* The same for DMA, if the machine has an IOPMP. Fails if that has too few entries. */
bool iopmp_load(const struct pmp_image *image);

static inline void pmp_clear(struct pmp_image *image) {
    image->used = 0;
    for (unsigned word = 0; word < COUNT_OF(image->configs); word++)
        image->configs[word] = 0;
}

static inline bool is_napot(struct span span) {
    return is_power_of_two(span.size) && !(span.base & (span.size - 1));
}

/* Adds `span` below the entries so far, in one NAPOT entry if that is allowed and possible, or else
 * in a TOR pair. Fails if the image would then have more than `budget` entries. */
static inline bool pmp_add(struct pmp_image *image, struct span span, u64 permission,
                           bool allow_napot, unsigned budget) {
    bool napot = allow_napot && is_napot(span);
    unsigned last = image->used + !napot;
    if (last >= budget)
        return false;
    image->addresses[image->used] = span.base >> 2;
    image->addresses[last] = (span.base + (napot ? span.size / 2 - 1 : span.size)) >> 2;
    image->configs[last / 8] |= (permission | (napot ? PMP_NAPOT : PMP_TOR)) << last % 8 * 8;
    image->used = last + 1;
    return true;
}

/* Opens `span`, and nothing else. */
static inline void pmp_load_only(struct span span) {
    struct pmp_image image;
    pmp_clear(&image);
    pmp_add(&image, span, PMP_ALLOW, true, pmp_entries);
    pmp_load(&image);
}

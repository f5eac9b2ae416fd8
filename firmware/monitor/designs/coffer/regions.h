/* Each enclave's memory, as lists of regions. Its pinned region is in neither list. */
#pragma once

#include "monitor/designs/coffer/policy.h"

struct view {
    struct region_list code, data; /* without lpmp.split, all regions are data */
    unsigned loader;               /* the hart whose PMP the lists' `loaded` describe */
    u64 fills;                     /* of PMP, with lpmp.handler=published */
};

void regions_init(void);
struct view *view_of(const struct enclave *enclave);
void regions_begin(const struct enclave *enclave); /* with none */

/* Merges a new chunk into the regions beside it, or else puts it at the back of the data list. */
void regions_add(struct enclave *enclave, u64 chunk);
/* What is left of its region, on either side, keeps that region's place in its list. */
void regions_remove(struct enclave *enclave, u64 chunk);

/* Sets the flag of the chunk's region. What merges with that region, or is left of it, has it too.
 */
void regions_mark_code(struct enclave *enclave, u64 chunk);

/* A device is a region of its own; `slot` is its place in mmio.h's table. */
void regions_add_device(struct enclave *enclave, u64 slot);
struct region *region_of_device(u64 slot);

/* The region of a chunk that `enclave` owns, or NULL if that is pinned. */
struct region *region_of(const struct enclave *enclave, u64 chunk);

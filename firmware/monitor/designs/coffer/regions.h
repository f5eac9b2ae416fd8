/* Each enclave's memory, as lists of regions. Its pinned region is in neither list. */
#pragma once

#include "monitor/designs/coffer/policy.h"

struct view {
    struct region_list code, data; /* without lpmp.split, all regions are data */
    unsigned loader;               /* the hart whose PMP the lists' `loaded` describe */
};

void regions_init(void);
struct view *view_of(const struct enclave *enclave);
void view_clear(struct view *view);

/* Merges a new chunk into the regions beside it, or else puts it at the back of the data list. */
void regions_add(const struct enclave *enclave, u64 chunk);

/* The region of a chunk that `enclave` owns, or NULL if that is pinned. */
struct region *region_of(const struct enclave *enclave, u64 chunk);

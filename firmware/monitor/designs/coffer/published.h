/* lpmp.handler=published: the algorithm of COFFER's own monitor, in place of the table of regions
 * and the policy. An enclave has one list, which is its data list, and a flag tells code from data.
 * All of these need the enclave's lock. */
#pragma once

#include "monitor/core/pmp.h"
#include "monitor/designs/coffer/regions.h"

/* Searches from the front, for an address that the enclave owns. NULL if that is pinned. */
struct region *published_search(struct view *view, u64 address);

/* Adds every region of code, and then data until one does not fit. */
void published_fill(struct pmp_image *image, struct view *view, bool allow_napot, unsigned budget);

static inline bool published_has_loaded(const struct view *view, const struct region *region) {
    return region->loaded_by == view->fills;
}

/* Clears every entry, and then sets the image's, one at a time. The caller fences. */
void published_load(const struct pmp_image *image);

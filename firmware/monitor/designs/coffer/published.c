#include "monitor/designs/coffer/published.h"

#include "common/settings.h"
#include "monitor/machine/entries.h"

struct region *published_search(struct view *view, u64 address) {
    lpmp_each_region(region, &view->data) {
        if (address - region->span.base < region->span.size)
            return region;
    }
    return NULL;
}

/* COFFER fills downwards, and starts no TOR pair in entry 0. So a pair needs one entry to spare. */
static bool add(struct pmp_image *image, const struct view *view, struct region *region,
                bool allow_napot, unsigned budget) {
    bool napot = allow_napot && is_napot(region->span);
    u64 needed = image->used + (napot ? 1UL : 3UL);
    if (needed > budget || !pmp_add(image, region->span, PMP_ALLOW, napot, budget))
        return false;
    region->loaded_by = view->fills;
    return true;
}

void published_fill(struct pmp_image *image, struct view *view, bool allow_napot, unsigned budget) {
    view->fills++;
    /* COFFER's lets code take every entry, and then faults on data for ever. */
    unsigned for_code = budget - min(2U, budget);
    if (settings.lpmp.split) {
        lpmp_each_region(region, &view->data) {
            if (region->is_code && !add(image, view, region, allow_napot, for_code))
                break;
        }
    }
    lpmp_each_region(region, &view->data) {
        if (!published_has_loaded(view, region) && !add(image, view, region, allow_napot, budget))
            break;
    }
}

static void set_entry(unsigned entry, u64 address, u8 config) {
    WRITE_ENTRY(PMPCFG0, PMPADDR0, entry, address, config)
}

void published_load(const struct pmp_image *image) {
    if (!settings.pmp.enforce)
        return;
    for (unsigned entry = 0; entry < pmp_entries; entry++)
        set_entry(entry, 0, 0);
    if (image->used < pmp_entries)
        set_entry(pmp_entries - 1, ~0UL, PMP_NAPOT | PMP_DENY);
    for (unsigned entry = 0; entry < image->used; entry++)
        set_entry(entry, image->addresses[entry], ((const u8 *)image->configs)[entry]);
}

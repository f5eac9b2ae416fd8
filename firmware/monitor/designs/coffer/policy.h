/* LPMP's lists, and the policy that orders them. PMP holds as many regions from the front of a list
 * as fit, so a policy decides what is loaded, prefetched and evicted by moving regions. Each image
 * links one policy, whose instructions are timed like the rest of the monitor's. */
#pragma once

#include "monitor/core/lifecycle/enclave.h"

/* A policy may list only its first few members, without naming them. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

/* A run of adjacent chunks that one enclave owns: one logical PMP entry. Regions merge and split
 * between hooks, so remember one by an address in it, and not by its pointer. */
struct region {
    struct region *previous, *next;
    struct region_list *list;
    struct span span; /* physical; not the policy's to change */
    /* For lpmp.handler=published, which asks no policy. */
    u64 loaded_by : 63, is_code : 1;
};

struct region_list {
    struct region ends; /* ends.next is the front, and ends.previous the back */
    unsigned loaded;    /* how many from the front are in PMP */
};

enum lpmp_access {
    LPMP_FETCH = CAUSE_FETCH_ACCESS,
    LPMP_LOAD = CAUSE_LOAD_ACCESS,
    LPMP_STORE = CAUSE_STORE_ACCESS, /* or an atomic */
};

/* An access to the enclave's own memory that PMP refused. A policy never hears of hits. */
struct miss {
    struct region_list *list; /* with lpmp.split, a fetch has moved the region to the code list */
    struct region *region;    /* in that list */
    bool loaded;              /* already, so that the fault came from a denial left in the TLB */
    struct enclave *enclave;
    enum lpmp_access access;
    u64 address, pc; /* both virtual */
};

/* A hart passes from the host to an enclave, or back. */
struct lpmp_switch {
    struct enclave *enclave;
    bool entering;
};

/* The most regions to load from each list. Code is loaded first. */
struct lpmp_quota {
    unsigned code, data;
    bool more_code; /* in any entries that are then left */
};

/* lpmp.code_regions of code, then all the data that fits, then more code. */
struct lpmp_quota lpmp_usual_quota(void);

enum lpmp_fence {
    LPMP_FENCE_USUAL, /* what lpmp.flush says at a miss, and everything at a switch */
    LPMP_FENCE_NONE,
    LPMP_FENCE_PAGE, /* that of the miss; at a switch it means everything */
    LPMP_FENCE_ALL,
};

/* Every member is optional, and one that is left out costs nothing. Hooks for one enclave never
 * overlap, but harts may be in hooks at once for different enclaves. */
struct policy {
    /* Runs once at boot, when settings can be read. */
    void (*init)(void);

    /* Should bring the region near enough to the front to be loaded. If it does not, the
     * instruction faults again and LPMP steps in. By default the region moves to the front. */
    void (*miss)(struct miss miss);

    /* The enclave has a new chunk, which is now part of `region`. A region of its own starts at the
     * back of the data list. */
    void (*gain)(struct enclave *enclave, struct region *region);

    /* Asked whenever PMP is loaded: after miss() and gain(), and on entry. */
    struct lpmp_quota (*quota)(struct enclave *enclave);

    /* Asked after miss(); LPMP fences once PMP is loaded. A TLB may keep the denial, so if the
     * instruction faults there again, LPMP_FENCE_NONE is overruled. */
    enum lpmp_fence (*fence_at_miss)(struct miss miss);

    /* Asked once PMP and satp are the next domain's. What stays in the TLB keeps its translation
     * and its PMP verdict, so isolation rests on this fence. */
    enum lpmp_fence (*fence_at_switch)(struct lpmp_switch change);

    /* How many bytes of its own the policy wants with each region, and with each enclave. */
    unsigned region_state_size, enclave_state_size;
};

extern const struct policy policy;

/* Both start as zeroes, and are aligned to 8 bytes. When regions merge, the lower one's state is
 * kept; the parts of a region that loses a chunk start afresh. */
static inline void *lpmp_region_state(struct region *region) { return region + 1; }
void *lpmp_enclave_state(const struct enclave *enclave);

/* Without lpmp.split, LPMP puts nothing in the code list. */
struct region_list *lpmp_code_list(const struct enclave *enclave);
struct region_list *lpmp_data_list(const struct enclave *enclave);

/* The enclave's region at a physical address, or at a virtual one in the address space that missed.
 * NULL unless that is its own memory, and outside the pinned region, which is always loaded. */
struct region *lpmp_region_holding(const struct enclave *enclave, u64 physical);
struct region *lpmp_region_at(struct miss miss, u64 address);

/* Front to back. The body must not move the region, unless it then leaves the loop. */
#define lpmp_each_region(each, list)                                                               \
    for (struct region * (each) = (list)->ends.next; (each) != &(list)->ends; (each) = (each)->next)

static inline void region_unlink(struct region *region) {
    region->previous->next = region->next;
    region->next->previous = region->previous;
}

static inline void region_link_after(struct region *place, struct region *region) {
    region->previous = place;
    region->next = place->next;
    region->previous->next = region->next->previous = region;
}

/* The region must be in `list` already. move_to_back() also takes one from the other list. */
static inline void move_to_front(struct region_list *list, struct region *region) {
    region_unlink(region);
    region_link_after(&list->ends, region);
}

static inline void move_to_back(struct region_list *list, struct region *region) {
    region_unlink(region);
    region_link_after(list->ends.previous, region);
    region->list = list;
}

/* Puts `region` just behind `place`, in that one's list. To prefetch, put a region behind the one
 * that missed. Does nothing if `region` is NULL, or is `place`. */
static inline void lpmp_move_behind(struct region *place, struct region *region) {
    if (!region || region == place)
        return;
    region_unlink(region);
    region_link_after(place, region);
    region->list = place->list;
}

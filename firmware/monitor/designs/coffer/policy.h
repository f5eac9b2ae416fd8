/* LPMP's lists, and the policy that orders them. PMP holds as many regions from the front of a list
 * as fit, so a policy decides what is loaded and evicted by moving regions. Each image links one
 * policy, from monitor/policies/. */
#pragma once

#include "monitor/core/enclave.h"

/* A run of adjacent chunks that one enclave owns: one logical PMP entry. */
struct region {
    struct region *previous, *next;
    struct region_list *list;
    struct span span;
};

struct region_list {
    struct region ends; /* ends.next is the front, and ends.previous the back */
    unsigned loaded;    /* how many from the front are in PMP */
};

struct miss {
    struct region_list *list;
    struct region *region; /* in that list */
    bool loaded;           /* already, so that the fault came from a denial left in the TLB */
};

struct policy {
    void (*init)(void); /* optional */
    /* Should bring the region near enough to the front to be loaded. If it does not, the
     * instruction faults again and LPMP steps in. Harts may be here at once, for different
     * enclaves. */
    void (*miss)(struct miss miss);
};

extern const struct policy policy;

static inline void region_unlink(struct region *region) {
    region->previous->next = region->next;
    region->next->previous = region->previous;
}

static inline void region_link_after(struct region *place, struct region *region) {
    region->previous = place;
    region->next = place->next;
    region->previous->next = region->next->previous = region;
}

static inline void move_to_front(struct region_list *list, struct region *region) {
    region_unlink(region);
    region_link_after(&list->ends, region);
}

static inline void move_to_back(struct region_list *list, struct region *region) {
    region_unlink(region);
    region_link_after(list->ends.previous, region);
    region->list = list;
}

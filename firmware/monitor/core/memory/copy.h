/* The memory that enclaves and the host name in their calls, once may_use() has passed it. Only
 * where the host keeps the page tables can an access still fail. */
#pragma once

#include "monitor/core/design.h"

static inline struct named in_monitor(const void *place) {
    return (struct named){NULL, (u64)place};
}

static inline bool copy_named(struct named to, struct named from, u64 size) {
    return design_hosting()->copy(to, from, size);
}

/* For a count that the party uses at the same time, and which orders other accesses. */
static inline bool load_count(const struct enclave *party, const u64 *place, u64 *count) {
    if (design_hosting()->is_physical) {
        *count = __atomic_load_n(place, __ATOMIC_ACQUIRE);
        return true;
    }
    bool done = copy_named(in_monitor(count), (struct named){party, (u64)place}, sizeof *count);
    fence_all();
    return done;
}

static inline bool store_count(const struct enclave *party, u64 *place, u64 count) {
    if (design_hosting()->is_physical) {
        __atomic_store_n(place, count, __ATOMIC_RELEASE);
        return true;
    }
    fence_all();
    return copy_named((struct named){party, (u64)place}, in_monitor(&count), sizeof count);
}

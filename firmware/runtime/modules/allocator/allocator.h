/* The calls on the program's memory. */
#pragma once

#include "runtime/files/descriptors.h"

/* Where the range ends: -EINVAL if it starts inside a page, or -ENOMEM if it lies too high. */
long range_end(u64 start, u64 size);
/* Whether all of it could be touched now, with the tables that would take. Refusing early is the
 * only way to tell a program, since a page fault cannot fail. */
bool affordable(u64 size);
/* Whether the resource limits allow that much more of such an area: 0, or a negated errno. */
long may_grow(const struct area *area, u64 size);
/* Whether a mapping of that size is rounded up to megapages, where it is free to be. */
bool is_rounded(u64 size);

/* Makes the range's pages present, as far as it can. Gives 0 or a negated errno. */
long populate(u64 start, u64 end);

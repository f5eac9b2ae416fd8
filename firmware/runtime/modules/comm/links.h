/* Streams of bytes between parties, on the monitor's channels. Each gives 0 or a negated errno. */
#pragma once

#include "common/base.h"

static inline u64 enclave_of(u64 party) { return party + 1; }

/* `size` is that of the largest piece to come. */
long link_listen(u64 peer, u64 size);

/* Both wait for as long as it takes, which counts as switching. */
long link_put(u64 peer, const void *bytes, u64 size);
long link_take(u64 peer, void *bytes, u64 size);

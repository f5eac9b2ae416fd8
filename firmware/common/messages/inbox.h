/* For an inbox whose counts are both the caller's own. The caller sees to it that the bytes fit. */
#pragma once

#include "common/abi.h"

static inline void inbox_add(struct inbox *inbox, u64 ring_size, const void *bytes, u64 size) {
    u64 offset = inbox->added % ring_size, first = min(size, ring_size - offset);
    memcpy(inbox->ring + offset, bytes, first);
    memcpy(inbox->ring, (const u8 *)bytes + first, size - first);
    inbox->added += size;
}

static inline void inbox_take(struct inbox *inbox, u64 ring_size, void *bytes, u64 size) {
    u64 offset = inbox->taken % ring_size, first = min(size, ring_size - offset);
    memcpy(bytes, inbox->ring + offset, first);
    memcpy((u8 *)bytes + first, inbox->ring, size - first);
    inbox->taken += size;
}

/* For an inbox whose counts the caller trusts. The caller sees to it that the bytes fit. */
#pragma once

#include "common/abi.h"

static inline void inbox_add(struct inbox *inbox, u64 ring_size, const void *bytes, u64 size) {
    u64 offset = inbox->added % ring_size, first = min(size, ring_size - offset);
    memcpy(inbox->ring + offset, bytes, first);
    memcpy(inbox->ring, (const u8 *)bytes + first, size - first);
    __atomic_store_n(&inbox->added, inbox->added + size, __ATOMIC_RELEASE);
}

static inline void inbox_take(struct inbox *inbox, u64 ring_size, void *bytes, u64 size) {
    u64 offset = inbox->taken % ring_size, first = min(size, ring_size - offset);
    memcpy(bytes, inbox->ring + offset, first);
    memcpy((u8 *)bytes + first, inbox->ring, size - first);
    __atomic_store_n(&inbox->taken, inbox->taken + size, __ATOMIC_RELEASE);
}

/* FNV-1a, which makes a tree's key of a name. */
#pragma once

#include "common/base.h"

static inline u64 hash_of(const char *text, u64 size) {
    u64 hash = 0xcbf29ce484222325;
    while (size--)
        hash = (hash ^ (u8)*text++) * 0x100000001b3;
    return hash;
}

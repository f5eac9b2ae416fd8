// Searches a row of keys at once, as hardware does. A loop that stopped at the match would cost the
// host a misprediction.
#pragma once

#include <emmintrin.h>

#include "models/support/types.h"

namespace teesim {

constexpr unsigned keys_at_once = 8;
constexpr unsigned padded(unsigned keys) { return (keys + keys_at_once - 1) & -keys_at_once; }

// A bit for each of up to 64 keys that equals `wanted`, in the bits of its mask if it has one.
// `count` is padded().
inline u64 matching(const u32 *keys, unsigned count, u32 wanted, const u32 *masks = nullptr) {
    const auto four = [&](unsigned first) {
        const auto load = [first](const u32 *row) {
            return _mm_loadu_si128(reinterpret_cast<const __m128i *>(row + first));
        };
        const __m128i all = _mm_set1_epi32(static_cast<int>(wanted));
        return _mm_cmpeq_epi32(load(keys), masks ? all & load(masks) : all);
    };
    const auto eight = [&](unsigned first) -> u64 {
        return _mm_movemask_epi8(
            _mm_packs_epi16(_mm_packs_epi32(four(first), four(first + 4)), _mm_setzero_si128()));
    };
    u64 found = eight(0);
    for (unsigned first = keys_at_once; first < count; first += keys_at_once)
        found |= eight(first) << first;
    return found;
}

} // namespace teesim

// The block cipher Speck128/128. It stands in for AES and Ascon where data is really enciphered,
// since any strong cipher gives an attack the same outcome.
#pragma once

#include <array>
#include <bit>

#include "models/support/types.h"

namespace teesim {

using u128 = unsigned __int128;

constexpr u128 joined(u64 high, u64 low) { return u128{high} << 64 | low; }

class Speck {
public:
    constexpr explicit Speck(u128 key) {
        u64 high = key >> 64, low = key;
        for (u64 index = 0; index < round_keys.size(); ++index) {
            round_keys[index] = low;
            round(high, low, index);
        }
    }

    constexpr u128 encrypt(u128 block) const {
        u64 high = block >> 64, low = block;
        for (const u64 key : round_keys)
            round(high, low, key);
        return joined(high, low);
    }

    constexpr u128 decrypt(u128 block) const {
        u64 high = block >> 64, low = block;
        for (auto key = round_keys.rbegin(); key != round_keys.rend(); ++key) {
            low = std::rotr(low ^ high, 3);
            high = std::rotl((high ^ *key) - low, 8);
        }
        return joined(high, low);
    }

private:
    static constexpr void round(u64 &high, u64 &low, u64 key) {
        high = (std::rotr(high, 8) + low) ^ key;
        low = std::rotl(low, 3) ^ high;
    }

    std::array<u64, 32> round_keys{};
};

static_assert(
    [] {
        const Speck speck(joined(0x0f0e0d0c0b0a0908, 0x0706050403020100));
        const u128 plain = joined(0x6c61766975716520, 0x7469206564616d20);
        const u128 cipher = joined(0xa65d985179783265, 0x7860fedf5c570d18);
        return speck.encrypt(plain) == cipher && speck.decrypt(cipher) == plain;
    }(),
    "the designers' test vector");

} // namespace teesim

// The vocabulary that all hardware models share.
//
// This folder holds what is no part of a machine, and includes only the headers at the top of
// models/.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace teesim {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i32 = std::int32_t;
using i64 = std::int64_t;

constexpr unsigned page_shift = 12;
constexpr u64 page_size = u64{1} << page_shift;

constexpr u64 low_bits(unsigned count) { return (u64{1} << count) - 1; }
constexpr u64 excess(u64 value, u64 over) { return value > over ? value - over : 0; }

// SplitMix64's last step: one-to-one, and each bit of the result depends on all of `value`.
constexpr u64 scramble(u64 value) {
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

enum class Access : u8 { Load, Store, Fetch };
enum class Privilege : u8 { User = 0, Supervisor = 1, Machine = 3 };

// One bit for each Access, laid out as R, W and X are in a PMP entry.
using Rights = u8;
constexpr Rights all_rights = 7;
constexpr Rights right_to(Access access) { return 1 << static_cast<unsigned>(access); }

struct Range {
    u64 base;
    u64 size;

    // The aligned block of 2^shift bytes that holds `address`.
    static Range around(u64 address, unsigned shift) {
        return {address & ~low_bits(shift), u64{1} << shift};
    }
    bool holds(u64 address) const { return address - base < size; }
    bool covers(Range other) const {
        return holds(other.base) && other.size <= size - (other.base - base);
    }
    bool overlaps(Range other) const { return holds(other.base) || other.holds(base); }
};

// Event counts under flat dotted names.
using Counters = std::map<std::string, u64>;

} // namespace teesim

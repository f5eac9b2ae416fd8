// TAGE (Seznec and Michaud, JILP 2006). Four tagged tables are indexed with an eighth, a quarter,
// a half and all of the history. The longest that knows the branch gives the guess, or else a table
// of plain counters. That is also the alternative by which an entry is found useful, as in
// XiangShan.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "models/settings.h"

namespace teesim {

class Tage {
public:
    explicit Tage(const Settings &settings)
        : table_size(std::max<u64>(settings.branch.tagged_counters / tables, 1)),
          base_mask(settings.branch.counters - 1),
          index_shift(64 - tag_bits - __builtin_ctzll(table_size)),
          entries(tables * table_size + settings.branch.counters, weakly_taken - 1) {
        for (unsigned table = 0; table < tables; ++table) {
            const unsigned length = settings.branch.history_bits >> (tables - 1 - table);
            masks[table] = length ? ~u64{0} >> (64 - length) : 0;
        }
    }

    // Gives its guess, and learns the outcome.
    [[gnu::always_inline]] bool exchange(u64 pc, bool taken) {
        u16 *const base = &entries[tables * table_size + (pc / 2 & base_mask)], *provider = base;
#pragma GCC unroll 4
        for (unsigned table = 0; table < tables; ++table) {
            const auto [entry, tag] = locate(pc, table);
            provider = *entry >> state_bits == tag ? entry : provider;
        }
        const u16 known = *provider;
        const bool guess = known & weakly_taken;
        *provider =
            known ^
            changes[(known & low_bits(state_bits)) * 4 + (*base & weakly_taken) / 2 + taken];
        if (guess != taken) [[unlikely]]
            allocate(pc, taken,
                     provider == base ? 0 : (provider - entries.data()) / table_size + 1);
        history = history << 1 | taken;
        return guess;
    }

    u64 history = 0;

private:
    // An entry is a tag, a bit that says it has been useful, and a counter of three bits.
    static constexpr unsigned tables = 4, tag_bits = 9, state_bits = 4;
    static constexpr u16 weakly_taken = 4, useful = 8;

    // The bits of its state to flip, by that state, the plain counter's guess, and the outcome.
    static constexpr auto changes = [] {
        std::array<u8, 4 << state_bits> flips{};
        for (unsigned index = 0; index < flips.size(); ++index) {
            const int state = index / 4, counter = state % useful;
            const bool alternative = index & 2, taken = index & 1, guess = state & weakly_taken;
            const bool is_useful = guess == alternative ? state & useful : guess == taken;
            flips[index] = state ^ (std::clamp(counter + (taken ? 1 : -1), 0, useful - 1) |
                                    is_useful * useful);
        }
        return flips;
    }();

    [[gnu::always_inline]] std::pair<u16 *, u32> locate(u64 pc, unsigned table) {
        const u64 key = (history & masks[table]) + pc * 0xd6e8feb86659fd93;
        const u64 hash = key * 0x9e3779b97f4a7c15 >> index_shift;
        return {&entries[table * table_size + (hash >> tag_bits)], hash & low_bits(tag_bits)};
    }

    // In the shortest table from this one on whose entry is of no use. If all are, they age.
    [[gnu::noinline]] void allocate(u64 pc, bool taken, unsigned first) {
        for (unsigned table = first; table < tables; ++table) {
            const auto [entry, tag] = locate(pc, table);
            if (!(*entry & useful)) {
                *entry = tag << state_bits | (weakly_taken - !taken);
                return;
            }
        }
        for (unsigned table = first; table < tables; ++table)
            *locate(pc, table).first &= ~useful;
    }

    const u64 table_size, base_mask;
    const unsigned index_shift;
    std::array<u64, tables> masks{}; // of the history
    std::vector<u16> entries;        // the tagged tables, and then the plain one
};

} // namespace teesim

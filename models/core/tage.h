// TAGE (Seznec and Michaud, JILP 2006). Four tagged tables are indexed with an eighth, a quarter,
// a half and all of the history. The longest that knows the branch gives the guess, or else a table
// of plain counters. That is also the alternative against which an entry proves useful.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "models/settings.h"

namespace teesim {

class Tage {
public:
    explicit Tage(const Settings &settings)
        : plain(settings.branch.counters),
          tagged(std::max<u64>(settings.branch.tagged_counters / tables, 2)),
          plain_mask(plain.size() - 1), index_shift(__builtin_clzll(tagged.size() - 1)) {
        for (unsigned table = 0; table < tables; ++table) {
            const unsigned length = settings.branch.history_bits >> (tables - 1 - table);
            history_masks[table] = length ? ~u64{0} >> (64 - length) : 0;
        }
    }

    // Gives its guess, and learns the outcome.
    [[gnu::always_inline]] bool exchange(u64 pc, bool taken) {
        Entry *const alternative = &plain[pc / 2 & plain_mask], *provider = alternative;
#pragma GCC unroll 4
        for (unsigned table = 0; table < tables; ++table) {
            const auto [entry, tag] = locate(pc, table);
            // The host could not predict a branch here.
            provider =
                __builtin_expect_with_probability(entry->tag == tag, 1, 0.5) ? entry : provider;
        }
        const u16 state = provider->state;
        provider->state = trained[taken][(alternative->state & weakly_taken) * 4 + state];
        const bool guess = state & weakly_taken;
        if (guess != taken) [[unlikely]]
            allocate(pc, taken, provider);
        history = history << 1 | taken;
        return guess;
    }

    u64 history = 0;

private:
    static constexpr unsigned tables = 4;
    // A state is a counter of three bits, and above that one that says it has been useful.
    static constexpr u16 weakly_taken = 4, useful = 8, states = 16;
    struct Entry {
        u16 tag : 8 = 0, state : 8 = weakly_taken - 1;
    };

    // By the outcome, and then by the alternative's guess and the state.
    static constexpr auto trained = [] {
        std::array<std::array<u8, 2 * u64{states}>, 2> next{};
        for (const bool taken : {false, true}) {
            for (int index = 0; index < 2 * states; ++index) {
                const bool guess = index & weakly_taken, alternative = index & states;
                const bool is_useful = guess == alternative ? index & useful : guess == taken;
                const int counter = index % useful + (taken ? 1 : -1);
                next[taken][index] = std::clamp(counter, 0, useful - 1) + is_useful * useful;
            }
        }
        return next;
    }();

    [[gnu::always_inline]] std::pair<Entry *, u8> locate(u64 pc, unsigned table) {
        constexpr u64 odd = 0x9e3779b97f4a7c15;
        const u64 key = (history & history_masks[table]) ^ pc * odd;
        const u64 hash = key * odd;
        return {&tagged[hash >> index_shift][table], hash >> 32};
    }

    // In the shortest table beyond the provider's whose entry is of no use. If all are, they age.
    [[gnu::noinline]] void allocate(u64 pc, bool taken, const Entry *provider) {
        unsigned first = tables;
        while (first > 0 && locate(pc, first - 1).first != provider)
            --first;
        for (unsigned table = first; table < tables; ++table) {
            if (const auto [entry, tag] = locate(pc, table); !(entry->state & useful)) {
                *entry = {tag, static_cast<u16>(weakly_taken - !taken)};
                return;
            }
        }
        for (unsigned table = first; table < tables; ++table)
            locate(pc, table).first->state &= ~useful;
    }

    std::vector<Entry> plain;
    std::vector<std::array<Entry, tables>> tagged;
    const u64 plain_mask, index_shift;
    std::array<u64, tables> history_masks{};
};

} // namespace teesim

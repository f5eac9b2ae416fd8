// The address matching that PMP and SPMP share, as in the privileged specification §3.7.1.
#pragma once

#include <algorithm>
#include <vector>

#include "models/support/types.h"

namespace teesim {

// One entry's configuration and address registers.
struct EntryRegisters {
    enum Mode : u8 { Off = 0, Tor = 0x08, Na4 = 0x10, Napot = 0x18 };
    static constexpr u16 lock_bit = 0x80;

    u16 config = 0;
    u64 address = 0;

    Mode mode() const { return static_cast<Mode>(config & Napot); }
    bool locked() const { return config & lock_bit; }
};

struct Rule {
    Range range;
    u16 config;

    Rights given() const { return config & all_rights; }
};

// The entries that match some address, by priority.
struct Rules : std::vector<Rule> {
    // `enabled` has a bit for each entry.
    void program(const std::vector<EntryRegisters> &entries, u64 grain, u64 enabled = ~u64{0}) {
        clear();
        u64 previous = 0;
        for (const EntryRegisters &entry : entries) {
            const u64 address = entry.address << 2 & ~(grain - 1);
            Range range{address, 0};
            switch (entry.mode()) {
            case EntryRegisters::Off: break;
            case EntryRegisters::Tor: range = {previous, excess(address, previous)}; break;
            case EntryRegisters::Na4: range.size = 4; break;
            case EntryRegisters::Napot:
                const u64 ones = entry.address | (grain - 1) >> 3;
                range = Range::around(address, __builtin_ctzll(~ones) + 3);
            }
            if (range.size && enabled & 1)
                push_back({range, entry.config});
            previous = address;
            enabled >>= 1;
        }
    }

    // The first rule that touches `bytes` decides: by `judge` if it covers them, or else it
    // refuses.
    template <typename Judge> Rights rights(Range bytes, Rights unmatched, Judge judge) const {
        for (const Rule &rule : *this)
            if (rule.range.overlaps(bytes))
                return rule.range.covers(bytes) ? judge(rule) : 0;
        return unmatched;
    }

    // As in Rocket, even an entry that a higher priority hides breaks a page up.
    bool uniform(Range page) const {
        return std::all_of(begin(), end(), [page](const Rule &rule) {
            return rule.range.covers(page) || !rule.range.overlaps(page);
        });
    }
};

} // namespace teesim

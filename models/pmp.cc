#include "models/pmp.h"

#include <algorithm>

namespace teesim {

namespace {

enum Mode : u8 { Off, Tor, Na4, Napot };
constexpr u8 lock_bit = 0x80;

} // namespace

Pmp::Pmp(const Settings &settings)
    : cached(settings.flag("pmp.cached_in_tlb")), implemented(settings.number("pmp.entries") > 0),
      grain(settings.number("pmp.grain")) {}

void Pmp::program(const std::vector<Registers> &entries) {
    rules.clear();
    any_locked = false;
    u64 previous = 0;
    for (const Registers &entry : entries) {
        // A NAPOT entry reads back with ones below the grain, which a TOR bound above it ignores.
        const u64 address = entry.address << 2 & ~(grain - 1);
        Range range{address, 0};
        switch (static_cast<Mode>(entry.config >> 3 & 3)) {
        case Off: break;
        case Tor: range = {previous, address > previous ? address - previous : 0}; break;
        case Na4: range.size = 4; break;
        case Napot: range = Range::around(address, __builtin_ctzll(~entry.address) + 3); break;
        }
        previous = address;
        if (range.size == 0)
            continue;
        const bool locked = entry.config & lock_bit;
        rules.push_back({range, static_cast<Rights>(entry.config & all_rights), locked});
        any_locked |= locked;
    }
}

Rights Pmp::rights(Range bytes, Privilege privilege) const {
    const bool machine = privilege == Privilege::Machine;
    for (const Rule &rule : rules) {
        if (!rule.range.overlaps(bytes))
            continue;
        if (!rule.range.covers(bytes))
            return 0;
        return machine && !rule.locked ? all_rights : rule.rights;
    }
    return machine || !implemented ? all_rights : 0;
}

// As in Rocket, even an entry that a higher priority hides breaks a page up.
bool Pmp::uniform(Range page) const {
    return std::all_of(rules.begin(), rules.end(), [page](const Rule &rule) {
        return rule.range.covers(page) || !rule.range.overlaps(page);
    });
}

} // namespace teesim

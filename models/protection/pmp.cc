#include "models/protection/pmp.h"

namespace teesim {

namespace {

bool locked(const Rule &rule) { return rule.config & EntryRegisters::lock_bit; }

} // namespace

Pmp::Pmp(const Settings &settings)
    : cached(settings.pmp.cached_in_tlb), grain(settings.pmp.grain) {}

void Pmp::program(const std::vector<EntryRegisters> &entries) {
    rules.program(entries, grain);
    implemented = !entries.empty();
    any_locked = std::ranges::any_of(rules, locked);
}

Rights Pmp::rights(Range bytes, Privilege privilege) const {
    const bool machine = privilege == Privilege::Machine;
    return rules.rights(bytes, machine || !implemented ? all_rights : 0, [=](const Rule &rule) {
        return machine && !locked(rule) ? all_rights : rule.given();
    });
}

} // namespace teesim

#include "sim/spike/report.h"

#include "sim/spike/recorders/optimum.h"

namespace teesim {

namespace {

// In hexadecimal, each in as few whole bytes of 1, 2 or 4 as will do.
Json references(const AccessTrace &trace) {
    const u64 count = trace.regions.size();
    const unsigned bits = count <= 1 << 8 ? 8 : count <= 1 << 16 ? 16 : 32;
    std::string digits;
    for (const u32 reference : trace.references)
        for (unsigned left = bits; left > 0; left -= 4)
            digits += "0123456789abcdef"[reference >> (left - 4) & 15];
    return word(digits);
}

Json accesses(const AccessRecorder &recorder) {
    constexpr u32 most_pmp_entries = 64;
    return array(recorder.traces(), [&](const AccessTrace &trace) {
        const auto region = [](Range range) { return row({range.base, range.size}); };
        const auto fewest = fewest_misses(trace.references, trace.regions.size(), most_pmp_entries);
        return object({{"enclave", json(trace.enclave)},
                       {"regions", array(trace.regions, region)},
                       {"length", json(trace.references.size())},
                       {"references", references(trace)},
                       {"fewest_faults", array(fewest, json)},
                       {"stopped_by", recorder.stopped ? word(recorder.stopped) : "null"}});
    });
}

} // namespace

void write_report(std::ostream &out, Machine &machine, const std::string &ending) {
    Hart &hart = machine.harts.current->hart;
    hart.settle_counters();
    const auto &traps = hart.trap_row;
    const std::optional<u64> storage_bits = hart.protection.storage_bits();
    const Encryption *encryption = machine.shared.encryption.get();
    Members members = machine.measurement.report(machine.now());
    members.merge(machine.checker.members());
    members.insert({
        {"ending", word(ending)},
        {"exit_code", machine.exit_code ? json(*machine.exit_code) : "null"},
        {"last_trap",
         counters({{"cause", traps.first.cause}, {"value", traps.first.value}, {"pc", traps.pc}})},
        {"storage_bits", storage_bits ? json(*storage_bits) : "null"},
        {"encryption", counters(encryption ? encryption->sizes() : Counters{})},
        {"registers", counters(hart.core.registers())},
        {"pcs",
         array(machine.harts.slots, [](const HartSlot &slot) { return json(slot.hart.core.pc); })},
        {"accesses", machine.accesses ? accesses(*machine.accesses) : "[]"},
        {"replay", machine.replay.report()},
    });
    out << object(members);
}

} // namespace teesim

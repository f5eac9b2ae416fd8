#include "sim/spike/report.h"

#include "sim/spike/optimum.h"

namespace teesim {

namespace {

// Every name and word is our own, so none needs escaping.
using Json = std::string;

Json json(u64 number) { return std::to_string(number); }
Json word(const std::string &text) { return '"' + text + '"'; }

template <typename Items, typename Write> Json joined(const Items &items, Write write) {
    Json text;
    for (const auto &item : items)
        text += (text.empty() ? "" : ",") + write(item);
    return text;
}

template <typename Items, typename Write> Json array(const Items &items, Write write) {
    return "[" + joined(items, write) + "]";
}

Json row(std::initializer_list<u64> numbers) { return array(numbers, json); }

Json object(const std::map<std::string, Json> &members) {
    const auto write = [](const auto &member) { return word(member.first) + ":" + member.second; };
    return "{" + joined(members, write) + "}";
}

Json counters(const Counters &values) {
    std::map<std::string, Json> members;
    for (const auto &[name, value] : values)
        members[name] = json(value);
    return object(members);
}

Json totals(const Totals &totals) {
    return object({{"cycles", json(totals.cycles)},
                   {"instructions", json(totals.instructions)},
                   {"breakdown", counters(totals.breakdown)},
                   {"owners", counters(totals.owners)},
                   {"counters", counters(totals.counters)}});
}

Json enclave(const std::pair<const u64, Attribution::Enclave> &entry) {
    Counters values{{"id", entry.first}, {"cpu_cycles", entry.second.cpu_cycles}};
    if (const std::optional<u64> completed = entry.second.completed)
        values["completed"] = *completed;
    return counters(values);
}

Json profile(const Profile &profile) {
    return array(profile.costs, [](const auto &group) {
        const auto &[owner, domain] = group.first;
        const auto cost = [](const auto &at) {
            return row({at.first, at.second.cycles, at.second.instructions});
        };
        return object({{"owner", word(owner_names[static_cast<u8>(owner)])},
                       {"domain", json(domain)},
                       {"costs", array(group.second, cost)}});
    });
}

Json timeline(const Timeline &timeline) {
    const auto write = [](const Timeline::Entry &entry) {
        const Event &event = entry.event;
        return row({entry.hart, entry.cycle, entry.pc, event.kind, event.first, event.second});
    };
    return object({{"events", array(timeline.entries, write)},
                   {"span", row({timeline.start, timeline.end})},
                   {"dropped", json(timeline.dropped)}});
}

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

Json tlb_entry(const HeldEntry &held) {
    const TlbEntry &entry = held.entry;
    return object({{"tlb", word(held.tlb)},
                   {"page", json(entry.page.base)},
                   {"size", json(entry.page.size)},
                   {"frame", json(entry.frame)},
                   {"rights", entry.rights ? json(*entry.rights) : "null"}});
}

Json violation(const Violation &found, const Checker &checker) {
    const auto party = [&checker](Domain domain) {
        return counters({{"id", domain.id}, {"ended", checker.has_ended(domain)}});
    };
    return object({{"kind", word(found.kind)},
                   {"hart", json(found.hart)},
                   {"pc", json(found.pc)},
                   {"address", json(found.address)},
                   {"subject", word(found.subject)},
                   {"rights", json(found.rights)},
                   {"loan", json(found.loan)},
                   {"domain", party(found.domain)},
                   {"owner", party(found.owner)},
                   {"entry", found.allowed_by ? tlb_entry(*found.allowed_by) : "null"}});
}

} // namespace

void write_report(std::ostream &out, Machine &machine, const std::string &ending) {
    Hart &hart = machine.harts.current->hart;
    hart.settle_counters();
    const Totals whole = machine.totals(), window = machine.attribution.close_window(whole);
    const auto &phases = machine.attribution.phases;
    const auto &traps = hart.trap_row;
    const Checker &checker = machine.checker;
    const Region &region = machine.region;
    const std::optional<u64> storage_bits = hart.storage_bits();
    const Encryption *encryption = machine.shared.encryption.get();
    const char *unreached = !region.begun() ? "roi.begin" : region.lacks_end() ? "roi.end" : "";
    out << object({
        {"ending", word(ending)},
        {"exit_code", machine.exit_code ? json(*machine.exit_code) : "null"},
        {"checker", word(checker.active() ? "active" : "inactive")},
        {"violation", checker.violation ? violation(*checker.violation, checker) : "null"},
        {"whole", totals(whole)},
        {"window", totals(window)},
        {"region", region.wanted() ? totals(region.span(whole)) : "null"},
        {"unreached", word(unreached)},
        {"phases", counters({{"create", phases[PHASE_CREATE]},
                             {"run", phases[PHASE_RUN]},
                             {"destroy", phases[PHASE_DESTROY]}})},
        {"activities", counters(machine.activities.totals)},
        {"enclaves", array(machine.attribution.enclaves, enclave)},
        {"last_trap",
         counters({{"cause", traps.first.cause}, {"value", traps.first.value}, {"pc", traps.pc}})},
        {"storage_bits", storage_bits ? json(*storage_bits) : "null"},
        {"encryption", counters(encryption ? encryption->sizes() : Counters{})},
        {"registers", counters(hart.core.registers())},
        {"pcs",
         array(machine.harts.seats, [](const Seat &seat) { return json(seat.hart.core.pc); })},
        {"profile", machine.profile ? profile(*machine.profile) : "[]"},
        {"timeline", machine.timeline ? timeline(*machine.timeline) : "null"},
        {"accesses", machine.accesses ? accesses(*machine.accesses) : "[]"},
        {"samples", array(machine.samples.taken, totals)},
    });
}

} // namespace teesim

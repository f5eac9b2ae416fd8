#include "sim/common/measurement.h"

namespace teesim {

namespace {

Json enclave(const std::pair<const u64, Attribution::Enclave> &entry) {
    Counters values{{"id", entry.first}, {"cpu_cycles", entry.second.cpu_cycles}};
    if (const std::optional<u64> completed = entry.second.completed)
        values["completed"] = *completed;
    return counters(values);
}

} // namespace

Measurement::Measurement(const Settings &settings, std::function<Totals()> totals,
                         GuestMemory memory)
    : attribution(settings.harts), region(settings), recorders(settings),
      totals_now(std::move(totals)), memory(std::move(memory)),
      firmware_counters{settings.boot.counters, settings.boot.counters_size},
      of_enclaves(settings.boot.enclaves) {}

void Measurement::note_mark(const Mark &mark, unsigned hart, u64 cycle, u64 now) {
    if (mark.kind == MARK_PHASE) {
        attribution.begin_phase(hart, cycle, mark.first, mark.second, now, totals_now);
        if (mark.second >= PHASE_DESTROY)
            alarms.erase(mark.first);
    } else if (mark.kind == MARK_ALARM) {
        mark.second ? void(alarms.insert(mark.first)) : void(alarms.erase(mark.first));
    } else if (mark.changes_domain()) {
        attribution.switch_domain(hart, cycle, mark.first, now);
        activities.account(hart);
    } else if (mark.kind == MARK_REGION) {
        region.note_mark(mark.first != 0);
        activities.note_region(mark.first != 0, now);
    } else if (mark.kind == MARK_ACTIVITY) {
        activities.note_activity(hart, mark.first);
    } else if (mark.kind == MARK_CHORE) {
        attribution.note_chore(hart, cycle, mark.first, mark.second != 0, now);
    }
    ownership_changes += mark.changes_owner();
}

bool Measurement::follow(u64 now) {
    if (region.awaits_totals()) {
        unsigned bound = region.bounds_in_effect(); // one checkpoint may reach both
        region.note_totals(totals_now());
        for (; bound < region.bounds_in_effect() && firmware_counters.size; ++bound) {
            counters_at_bounds[bound].resize(firmware_counters.size);
            memory.copy_out(firmware_counters, counters_at_bounds[bound].data());
        }
    }
    if (region.open())
        most_alive_in_region = std::max(most_alive_in_region, attribution.alive);
    return recorders.follow(is_open(), now, totals_now);
}

void Measurement::add_to(Totals &machine) const {
    attribution.report(machine);
    machine.counters["memory.ownership_changes"] = ownership_changes;
}

Members Measurement::report(u64 now) {
    recorders.follow(false, now, totals_now);
    const Totals whole = totals_now(), window = attribution.close_window(whole);
    const auto &phases = attribution.phases;
    const auto bytes = [](const auto &table) { return array(table, json); };
    Members members = recorders.report();
    members.insert({
        {"whole", totals(whole)},
        {"window", totals(window)},
        {"region", region.wanted() ? totals(region.span(whole)) : "null"},
        {"unreached", word(!region.begun()      ? "roi.begin"
                           : region.lacks_end() ? "roi.end"
                                                : "")},
        {"phases", counters({{"create", phases[PHASE_CREATE]},
                             {"run", phases[PHASE_RUN]},
                             {"destroy", phases[PHASE_DESTROY]}})},
        {"activities", counters(activities.totals)},
        {"enclaves", array(attribution.enclaves, enclave)},
        {"counters_at_bounds", array(counters_at_bounds, bytes)},
        {"most_alive_in_region", json(most_alive_in_region)},
    });
    return members;
}

} // namespace teesim

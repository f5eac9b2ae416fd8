#include "sim/common/recorders.h"

namespace teesim {

namespace {

Json written(const Profile &profile) {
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

Json written(const Timeline &timeline) {
    const auto write = [](const Timeline::Entry &entry) {
        const Event &event = entry.event;
        return row({entry.hart, entry.cycle, entry.pc, event.kind, event.first, event.second});
    };
    return object({{"events", array(timeline.entries, write)},
                   {"span", row({timeline.start, timeline.end})},
                   {"dropped", json(timeline.dropped)}});
}

} // namespace

Recorders::Recorders(const Settings &settings) : samples(settings.trace.interval) {
    if (settings.trace.profile)
        profile.emplace();
    if (settings.trace.timeline)
        timeline.emplace();
}

bool Recorders::follow(bool span_is_open, u64 now, const std::function<Totals()> &totals) {
    const bool was_on = std::exchange(on, span_is_open);
    if (timeline && on && !was_on && timeline->entries.empty())
        timeline->start = now;
    if (timeline && was_on && !on)
        timeline->end = now;
    if (was_on && !on && !samples.taken.empty())
        samples.taken.push_back(totals());
    if (now >= next_due())
        samples.add(totals());
    return on && !was_on;
}

Members Recorders::report() const {
    return {{"profile", profile ? written(*profile) : "[]"},
            {"timeline", timeline ? written(*timeline) : "null"},
            {"samples", array(samples.taken, totals)}};
}

} // namespace teesim

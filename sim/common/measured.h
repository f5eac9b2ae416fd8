// The part of a report that both back ends have.
//
// This folder holds what back ends share besides the models, and includes only models/ and
// firmware/include/.
#pragma once

#include "sim/common/activities.h"
#include "sim/common/attribution.h"
#include "sim/common/json.h"
#include "sim/common/region.h"

namespace teesim {

inline Json enclave(const std::pair<const u64, Attribution::Enclave> &entry) {
    Counters values{{"id", entry.first}, {"cpu_cycles", entry.second.cpu_cycles}};
    if (const std::optional<u64> completed = entry.second.completed)
        values["completed"] = *completed;
    return counters(values);
}

inline Members measured(const Totals &whole, Attribution &attribution, const Activities &activities,
                        const Region &region) {
    const Totals window = attribution.close_window(whole);
    const auto &phases = attribution.phases;
    return {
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
    };
}

} // namespace teesim

// What every back end makes of the firmware's marks, and that part of its report.
//
// This folder holds what back ends share besides the models, and includes only models/ and
// firmware/include/.
#pragma once

#include <set>

#include "sim/common/activities.h"
#include "sim/common/attribution.h"
#include "sim/common/guest_memory.h"
#include "sim/common/recorders.h"
#include "sim/common/region.h"

namespace teesim {

struct Mark {
    bool changes_domain() const { return kind == MARK_DOMAIN && first <= MARK_MONITOR; }
    bool changes_owner() const { return kind == MARK_OWNER && from_monitor; }

    i32 kind;
    u64 first, second; // a0 and a1
    bool from_monitor;
    u64 third = 0, pc = 0; // a2 and its own address, for the checker
};

class Measurement {
public:
    Measurement(const Settings &settings, std::function<Totals()> totals, GuestMemory memory);

    // `cycle` is the hart's own time, which may lag the machine's. If the mark changes the hart's
    // domain, the caller does that afterwards.
    void note_mark(const Mark &mark, unsigned hart, u64 cycle, u64 now);
    // At a checkpoint, where the region's bounds take effect. It answers as Recorders::follow().
    bool follow(u64 now);
    // The span that the result reports has begun, and not ended.
    bool is_open() const {
        return of_enclaves && !region.wanted() ? attribution.any_alive() : region.open();
    }

    void add_to(Totals &machine) const;
    Members report(u64 now); // at the end of the run

    // Before the region of interest.
    void transfer(auto &archive) { archive(attribution, activities, region, alarms); }

    Attribution attribution;
    Activities activities;
    Region region;
    Recorders recorders;
    std::set<u16> alarms; // the enclaves whose programs have set a timer

private:
    const std::function<Totals()> totals_now;
    const GuestMemory memory;
    const Range firmware_counters;
    const bool of_enclaves; // and not the whole run, unless there is a region of interest
    // The monitor's table of counters where the region began and ended, if it has.
    std::array<std::vector<u8>, 2> counters_at_bounds;
    u64 most_alive_in_region = 0, ownership_changes = 0;
};

} // namespace teesim

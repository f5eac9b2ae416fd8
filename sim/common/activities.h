// Busy cycles by what each domain says that it is doing, from the first beginning of the region of
// interest to its last end. The host is always switching.
#pragma once

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "sim/common/owners.h"

namespace teesim {

class Activities {
public:
    // In the order of their numbers.
    void add_hart(const Clock &clock, const OwnerAccount &owners) {
        harts.push_back({clock, owners});
    }

    // Before the hart's domain changes, too.
    void account(unsigned id) {
        Timesheet &hart = harts[id];
        const u64 busy = busy_cycles(hart.clock), domain = hart.owners.domain;
        const u64 spent = busy - std::exchange(hart.accounted, busy);
        if (!began)
            return;
        const std::vector<u8> &open = nested[domain];
        cycles[domain == MARK_HOST ? ACTIVITY_SWITCH : open.empty() ? 0 : open.back()] += spent;
    }

    void note_activity(unsigned hart, u64 activity) {
        account(hart);
        std::vector<u8> &open = nested[harts[hart].owners.domain];
        if (activity == 0 && !open.empty())
            open.pop_back();
        else if (activity != 0 && open.size() < deepest)
            open.push_back(activity < names.size() ? activity : 0);
    }

    void note_region(bool begins, u64 now) {
        for (unsigned hart = 0; hart < harts.size(); ++hart)
            account(hart);
        if (begins && !began)
            began = now;
        // A region in which nothing was marked has nothing to tell.
        if (begins || !began ||
            std::ranges::count(cycles.begin() + 1, cycles.end() - 1, 0) == ACTIVITY_SWITCH - 1)
            return;
        for (unsigned activity = 0; activity < names.size(); ++activity)
            totals[names[activity]] = cycles[activity];
        totals["elapsed"] = now - *began;
    }

    void transfer(auto &archive) { archive(nested); }

    Counters totals;

private:
    static constexpr std::array names{"other",   "use",   "copy",       "encryption",
                                      "mapping", "fence", "protection", "switch"};
    static_assert(names.size() == ACTIVITY_SWITCH + 1);
    static constexpr size_t deepest = 64;

    struct Timesheet {
        const Clock &clock;
        const OwnerAccount &owners;
        u64 accounted = 0;
    };

    std::vector<Timesheet> harts;
    std::map<u64, std::vector<u8>> nested; // by domain
    std::array<u64, names.size()> cycles{};
    std::optional<u64> began;
};

} // namespace teesim

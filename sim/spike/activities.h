// Busy cycles by what each domain says that it is doing, from the first beginning of the region of
// interest to its last end. The host is always switching.
#pragma once

#include <array>
#include <vector>

#include "sim/spike/harts.h"

namespace teesim {

class Activities {
public:
    explicit Activities(const Harts &harts) : harts(harts), accounted(harts.seats.size()) {}

    // Before the hart's domain changes, too.
    void account(const Hart &hart) {
        const u64 busy = busy_cycles(hart.clock), domain = hart.owners.domain;
        const u64 spent = busy - std::exchange(accounted[hart.id], busy);
        if (!began)
            return;
        const std::vector<u8> &open = nested[domain];
        cycles[domain == MARK_HOST ? ACTIVITY_SWITCH : open.empty() ? 0 : open.back()] += spent;
    }

    void note_activity(const Hart &hart, u64 activity) {
        account(hart);
        std::vector<u8> &open = nested[hart.owners.domain];
        if (activity == 0 && !open.empty())
            open.pop_back();
        else if (activity != 0 && open.size() < deepest)
            open.push_back(activity < names.size() ? activity : 0);
    }

    void note_region(bool begins, u64 now) {
        for (const Seat &seat : harts.seats)
            account(seat.hart);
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

    Counters totals;

private:
    static constexpr std::array names{"other",   "use",   "copy",       "encryption",
                                      "mapping", "fence", "protection", "switch"};
    static_assert(names.size() == ACTIVITY_SWITCH + 1);
    static constexpr size_t deepest = 64;

    const Harts &harts;
    std::vector<u64> accounted;            // by hart
    std::map<u64, std::vector<u8>> nested; // by domain
    std::array<u64, names.size()> cycles{};
    std::optional<u64> began;
};

} // namespace teesim

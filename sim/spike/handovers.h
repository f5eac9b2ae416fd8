// Saves a machine of one hart ahead of each of the windows that settings.handover lists.
//
// Window N goes into the folder window.N: `ram` and `protection` as its warm-up begins, and
// `state.json` as it ends. RAM may be large, so the run waits for the harness to ask for a window,
// by making its folder.
#pragma once

#include "sim/common/json.h"
#include "sim/spike/hart/hart.h"

namespace teesim {

class Handovers {
public:
    explicit Handovers(const Settings &settings) : given(settings.handover) {}

    bool over() const { return ended && ended == given.ends.size(); }
    // The cycle from which advance() has something to do, if the hart stays awake.
    u64 next_due(const Hart &hart) const;
    // At each checkpoint from then on.
    void advance(Hart &hart, const Board &board, const Totals &now);

private:
    void save(Hart &hart, const Board &board, const Totals &now);

    HandoverGroup given;
    std::vector<Members> states; // one for each window that has been saved
    u64 begun = 0, ended = 0;
};

} // namespace teesim

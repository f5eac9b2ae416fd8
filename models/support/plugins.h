// The simulator's side of C++ plug-ins. The setting library.KEY names the one that KEY chose.
#pragma once

#include <memory>

#include "models/mechanism.h"
#include "models/replacement.h"
#include "models/settings.h"

namespace teesim {

// Stands between a cache or a TLB and a user's policy.
class PluggedPolicy {
public:
    using Use = ReplacementPolicy::Use;
    static constexpr unsigned no_way = ~0U;

    // Null if the setting NAME.replacement names no plug-in.
    static std::unique_ptr<PluggedPolicy> load(const Settings &settings,
                                               const ReplacementPolicy::Shape &shape);

    // Gives the way on which a hit has stopped being one that changes nothing, or no_way.
    unsigned use(Use use, bool fill);
    unsigned victim(unsigned set);

    bool hears_repeats = true; // hits on the way that a set used last

private:
    std::string key;
    std::unique_ptr<ReplacementPolicy> policy;
    unsigned ways = 0;
    std::vector<unsigned> last_used; // by set
};

// The design's own, for one hart, or null. Machine mode passes it unasked.
std::unique_ptr<Mechanism> load_mechanism(const Settings &settings);

void report_plugins(Counters &counters);

} // namespace teesim

// The simulator's side of C++ plug-ins. The setting library.KEY names the one that KEY chose. Each
// call into a plug-in runs under PluginGuard.
#pragma once

#include <memory>

#include "models/mechanism.h"
#include "models/replacement.h"
#include "models/settings.h"

namespace teesim {

// Null if the setting SHAPE.replacement names no plug-in.
std::unique_ptr<ReplacementPolicy> load_policy(const Settings &settings,
                                               const ReplacementPolicy::Shape &shape);

// The design's own, for one hart, or null. Machine mode passes it unasked.
std::unique_ptr<Mechanism> load_mechanism(const Settings &settings);

void report_plugins(Counters &counters);

} // namespace teesim

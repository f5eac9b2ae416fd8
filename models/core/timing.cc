#include "models/core/timing.h"

#include "models/core/in_order.h"
#include "models/core/out_of_order.h"

namespace teesim {

std::unique_ptr<CoreTiming> CoreTiming::make(const Settings &settings, const Pipeline &pipeline,
                                             Clock &clock) {
    if (settings.core.window)
        return std::make_unique<OutOfOrderTiming>(settings, pipeline, clock);
    return std::make_unique<InOrderTiming>(settings, pipeline, clock);
}

} // namespace teesim

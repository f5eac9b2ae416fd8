#include "models/core/dataflow.h"

namespace teesim {

Dataflow::Dataflow(const Settings &settings, const Pipeline &pipeline)
    : slot(ticks_a_cycle / pipeline.width), pipeline(pipeline),
      guesses_order(settings.core.memory_order != CoreMemoryOrderChoice::Known),
      has_issue_queue(settings.core.issue_queue),
      integer{.interval = ticks_a_cycle / settings.core.integer_units},
      memory{.interval = ticks_a_cycle / settings.core.memory_units},
      multiply{.interval = ticks_a_cycle / settings.core.multiply_units},
      floating{.interval = ticks_a_cycle / settings.fpu.units},
      sets(settings.core.memory_order == CoreMemoryOrderChoice::StoreSets) {}

void Dataflow::note_arrival(Range line, u64 end) {
    const u64 arrival = end - latency_of(Kind::Load);
    for (u64 address = line.base; address < line.base + line.size; address += 8) {
        const u64 word = word_of(address);
        const bool known = std::exchange(addresses[word], address) == address;
        readable[word] = std::max(known ? readable[word] : 0, arrival);
        addressed[word] = known ? addressed[word] : 0;
    }
}

} // namespace teesim

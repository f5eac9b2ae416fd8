#include "sim/spike/fast/timing_memo.h"

namespace teesim {

TimingNode *TimingMemo::node_of(const PipelineState &state) {
    const auto [entry, is_new] = nodes.try_emplace(state);
    TimingNode &node = entry->second;
    if (is_new) {
        PipelineState drained = state;
        node.drain_cycles = Pipeline::drain(drained);
        node.id = nodes.size();
        node.state = &entry->first;
    }
    return &node;
}

u64 TimingMemo::issue(PipelineState &state, std::span<const Step> steps) const {
    u64 cycles = 0;
    for (const Step &step : steps)
        cycles += pipeline.issue(state, step.operation);
    return cycles;
}

BlockTiming::Edge TimingMemo::find_or_simulate(BlockTiming &block, std::span<const Step> steps,
                                               const TimingNode *from) {
    for (const BlockTiming::Edge &edge : block.all)
        if (edge.from == from)
            return edge;
    PipelineState state = *from->state;
    const u64 cycles = issue(state, steps);
    ++edges;
    return block.all.emplace_back(BlockTiming::Edge{from, node_of(state), cycles});
}

TimingNode *TimingMemo::simulate(const TimingNode *from, Redirect redirect) {
    PipelineState state = *from->state;
    pipeline.redirect(state, redirect);
    return node_of(state);
}

void TimingMemo::clear() {
    nodes.clear();
    edges = 0;
}

} // namespace teesim

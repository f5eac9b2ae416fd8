// How the fast engine times a block. Each CoreTiming that it can run has one of these.
//
// What is virtual is asked as a block is translated. What happens as it runs is too frequent for
// that, so FastEngine is a template over the class, which must also have:
//
//   timing                   the CoreTiming, as its own class
//   fetching(step, work)     does `work` at the time of the step's fetch
//   executing(step, work)    likewise, of its execution
//   awaits(line)             whether a load from that line is still on its way
//   account(first, progress) times the steps of a block that has been left early
//   finish(block, redirect)  times a whole block
//   iterate(step)            starts or awaits the IterativeUnit
//   issue_alone(block)       for the System step that ends it
//   drain()
//   by_reference(work)       does `work`, which drives `timing` itself
#pragma once

#include "sim/spike/engines/fast/block.h"

namespace teesim {

class Translator;

class BlockTiming {
public:
    explicit BlockTiming(const Pipeline &pipeline) : graph(pipeline) {}
    virtual ~BlockTiming() = default;

    // Moves `state` past an operation, and gives the cycles that are known before it runs.
    virtual u32 plan(PipelineState &state, const Operation &operation) const = 0;
    // Each may add host code: for when the step has its physical address, and ahead of a direct
    // branch's or jump's call to finish().
    virtual void emit_access(Translator &translator, const BlockStep &step) const = 0;
    virtual void emit_exit(Translator &translator, Block &block, bool taken) const = 0;

    // Forgets every state but the present one.
    void clear_graph() {
        const PipelineState state = *node->state;
        graph.clear();
        drained = graph.node_of({});
        node = graph.node_of(state);
    }

    TimingGraph graph;
    TimingNode *drained = graph.node_of({});
    TimingNode *node = drained; // current only outside host code
};

} // namespace teesim

// The pipeline's states, each kept once. A block is timed once for each state in which it is
// entered.
#pragma once

#include <string_view>
#include <unordered_map>

#include "models/core/pipeline.h"

namespace teesim {

struct TimingNode {
    const PipelineState *state = nullptr;
    u32 drain_cycles = 0;
    std::array<TimingNode *, 4> after_redirect{};
};

class TimingGraph {
public:
    explicit TimingGraph(const Pipeline &pipeline) : pipeline(pipeline) { clear(); }

    TimingNode *node_of(const PipelineState &state) {
        const auto [entry, is_new] = nodes.try_emplace(state);
        if (is_new) {
            PipelineState drained = state;
            entry->second = {&entry->first, pipeline.drain(drained)};
        }
        return &entry->second;
    }

    TimingNode *after(TimingNode *from, Redirect redirect) {
        TimingNode *&to = from->after_redirect[static_cast<u8>(redirect)];
        if (!to) {
            PipelineState state = *from->state;
            pipeline.redirect(state, redirect);
            to = node_of(state);
        }
        return to;
    }

    u32 size() const { return nodes.size(); }
    void clear() {
        nodes.clear();
        drained = node_of({});
    }

    TimingNode *drained = nullptr;

private:
    static_assert(std::has_unique_object_representations_v<PipelineState>);
    struct Hash {
        size_t operator()(const PipelineState &state) const {
            return std::hash<std::string_view>{}(
                {reinterpret_cast<const char *>(&state), sizeof state});
        }
    };

    const Pipeline &pipeline;
    std::unordered_map<PipelineState, TimingNode, Hash> nodes;
};

} // namespace teesim

// The pipeline's states as a graph, so that a block's timing is worked out once for each state in
// which it is entered.
#pragma once

#include <cstring>
#include <span>
#include <string_view>
#include <unordered_map>

#include "sim/spike/hart.h"

namespace teesim {

struct TimingNode {
    std::array<TimingNode *, 4> after_redirect{};
    u32 drain_cycles = 0;
    u32 id = 0;
    const PipelineState *state = nullptr;
};

// What one block has done from each of the states that it has met.
struct BlockTiming {
    struct Edge {
        const TimingNode *from = nullptr;
        TimingNode *to = nullptr;
        u64 cycles = 0;
    };
    std::array<Edge, 4> recent; // by the id of `from`
    std::vector<Edge> all;
};

class TimingMemo {
public:
    explicit TimingMemo(const Pipeline &pipeline) : pipeline(pipeline) {}

    TimingNode *node_of(const PipelineState &state);

    const BlockTiming::Edge &through(BlockTiming &block, std::span<const Step> steps,
                                     const TimingNode *from) {
        BlockTiming::Edge &edge = block.recent[from->id % block.recent.size()];
        if (edge.from != from) [[unlikely]]
            edge = find_or_simulate(block, steps, from);
        return edge;
    }

    TimingNode *after(TimingNode *from, Redirect redirect) {
        TimingNode *&to = from->after_redirect[static_cast<u8>(redirect)];
        if (!to) [[unlikely]]
            to = simulate(from, redirect);
        return to;
    }

    // Issues `steps` one by one, and gives the cycles that passed.
    u64 issue(PipelineState &state, std::span<const Step> steps) const;

    u64 size() const { return nodes.size() + edges; }
    void clear();

private:
    static_assert(std::has_unique_object_representations_v<PipelineState>);
    static std::string_view bytes(const PipelineState &state) {
        return {reinterpret_cast<const char *>(&state), sizeof state};
    }
    struct Hash {
        size_t operator()(const PipelineState &state) const {
            return std::hash<std::string_view>{}(bytes(state));
        }
    };
    struct Equal {
        bool operator()(const PipelineState &one, const PipelineState &other) const {
            return bytes(one) == bytes(other);
        }
    };

    BlockTiming::Edge find_or_simulate(BlockTiming &block, std::span<const Step> steps,
                                       const TimingNode *from);
    TimingNode *simulate(const TimingNode *from, Redirect redirect);

    const Pipeline &pipeline;
    std::unordered_map<PipelineState, TimingNode, Hash, Equal> nodes;
    u64 edges = 0;
};

} // namespace teesim

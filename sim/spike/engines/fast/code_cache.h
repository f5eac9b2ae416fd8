// Every hart's blocks, keyed by physical address so that they outlive every TLB fence. A store to
// bytes near translated code drops that page's blocks, so they never differ from RAM.
#pragma once

#include "sim/spike/engines/fast/host/translator.h"

namespace teesim {

class CodeCache {
public:
    // `hart` and `frame` stand for them all.
    CodeCache(const Hart &hart, const Frame &frame, Needs needs, const SlowPaths &slow_paths);

    void add_hart(Frame &frame);

    // Translates the block if need be. Gives null for an instruction that is watched or reaches
    // into the next page, and for a block that an observer wants.
    TimedBlock *find(u64 pc, u64 physical, TimingNode *entry);

    // The pipeline's state when a block is left ahead of this step.
    TimingNode *node_before(const TimedBlock &block, u32 index);

    // `bytes` lies in one page of RAM.
    bool holds_code(Range bytes) const { return occupied(bytes.base) & sixty_fourths(bytes); }
    void note_store(Range bytes);

    // The host's memory is bounded by starting afresh, for which no host code may be running.
    bool full() const { return is_full || graph.size() > most_nodes; }
    void clear();
    void clear_soon() { is_full = true; }

    TimingGraph graph;
    Translator translator;

private:
    // With the host code and the maps, about 140 MiB at the most.
    static constexpr u64 most_words = u64{7} << 20, most_nodes = 80'000;

    // One physical page's.
    struct Page {
        std::unordered_map<u64, Block> blocks; // by pc
        std::vector<TimedBlock *> timed;
    };

    static constexpr unsigned bucket_bits = 17;
    static u64 bucket_of(u64 pc, u64 physical, const TimingNode *entry) {
        const u64 key = pc + (physical << 20) + reinterpret_cast<u64>(entry) * 0x9e3779b1;
        return key * 0x9e3779b97f4a7c15 >> (64 - bucket_bits);
    }
    static u64 sixty_fourths(Range bytes) {
        const unsigned first = bytes.base / 64 % 64, last = (bytes.base + bytes.size - 1) / 64 % 64;
        return ~u64{0} << first & ~u64{0} >> (63 - last);
    }
    u64 &occupied(u64 address) const {
        return occupancy[(address - hart.ram.range.base) >> page_shift];
    }

    Block build(u64 pc, u64 physical);
    TimedBlock time(const Block &block, TimingNode *entry);
    template <typename Element> std::span<Element> allocate(u64 count);

    const Hart &hart;
    const Needs needs;
    std::vector<Frame *> frames;
    LazyArray<u64> occupancy; // for each page, a bit for each 64 bytes that may hold code
    std::unordered_map<u64, Page> pages;
    // Links lead to them, so they are emptied and not freed.
    std::vector<TimedBlock *> buckets = std::vector<TimedBlock *>(1 << bucket_bits);
    LazyArray<u64> arena{most_words + (1 << 17)}; // with room for one more block
    u64 allocated = 0;
    bool is_full = false;
    std::vector<Step> steps; // of the block being built
};

} // namespace teesim

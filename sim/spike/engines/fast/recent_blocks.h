// The block that a hart last began at a pc in a state of the pipeline. It may be of another address
// space.
#pragma once

#include "sim/spike/engines/fast/block.h"

namespace teesim {

struct RecentBlocks {
    static constexpr unsigned index_bits = 14;
    static constexpr u32 factor = 0x9e3779b1;
    static u32 index(u64 pc, const TimingNode *entry) {
        return static_cast<u32>(pc + reinterpret_cast<u64>(entry)) * factor >> (32 - index_bits);
    }

    RecentBlocks() { clear(); }

    TimedBlock *find(u64 pc, const TimingNode *entry) const {
        TimedBlock *block = slots[index(pc, entry)];
        return block->pc == pc && block->entry == entry ? block : nullptr;
    }
    void add(TimedBlock &block) { slots[index(block.pc, block.entry)] = &block; }
    void clear() { slots.fill(&nothing); }

    static inline TimedBlock nothing;
    std::array<TimedBlock *, 1 << index_bits> slots{};
};

} // namespace teesim

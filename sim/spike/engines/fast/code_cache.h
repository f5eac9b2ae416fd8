// Translated blocks, keyed by physical address so that they outlive every TLB fence. A store to
// bytes near translated code drops that page's blocks, so they never differ from RAM.
#pragma once

#include <deque>

#include "sim/spike/engines/fast/translator.h"

namespace teesim {

class CodeCache;

// Each hart has a cache of its own, and any hart's store reaches them all.
struct SharedCode {
    explicit SharedCode(const Ram &ram) : occupancy(ram.range.size >> page_shift) {}

    LazyArray<u64> occupancy; // for each page, a bit for each 64 bytes that may hold code
    std::vector<CodeCache *> caches;
};

class CodeCache {
public:
    CodeCache(const Hart &hart, SharedCode &shared, Frame &frame, BlockTiming &timing,
              SlowPaths slow_paths);

    // Translates the block if need be. Gives null for an instruction that is watched, or reaches
    // into the next page.
    Block *find(u64 pc, u64 physical, TimingNode *entry) {
        Block *block = find_recent(pc, physical, entry);
        return block ? block : find_or_build(pc, physical, entry);
    }
    Block *find_recent(u64 pc, u64 physical, const TimingNode *entry) const {
        Block *block = recent[recent_index(pc, entry)];
        const bool same = block->pc == pc && block->physical == physical && block->entry == entry;
        return same ? block : nullptr;
    }

    // Runs host code from `block` until a slow path tells it to leave.
    void run(const Block &block) const { translator.enter(block.code); }

    // The pipeline's state when a block is left at this step.
    TimingNode *node_before(const BlockStep &step);

    // `bytes` lies in one page of RAM.
    bool holds_code(Range bytes) const { return occupied(bytes.base) & sixty_fourths(bytes); }
    void note_store(Range bytes);

    bool full() const;
    void clear();

private:
    static u32 recent_index(u64 pc, const TimingNode *entry) {
        return SettledLines::index((pc >> 1) + (entry->id << 11));
    }
    static u64 sixty_fourths(Range bytes) {
        const unsigned first = bytes.base / 64 % 64, last = (bytes.base + bytes.size - 1) / 64 % 64;
        return ~u64{0} << first & ~u64{0} >> (63 - last);
    }
    u64 &occupied(u64 address) const {
        return shared.occupancy[(address - hart.ram.range.base) >> page_shift];
    }

    Block *find_or_build(u64 pc, u64 physical, TimingNode *entry);
    Block *build(u64 pc, u64 physical, TimingNode *entry);

    const Hart &hart;
    SharedCode &shared;
    Frame &frame;
    BlockTiming &timing;
    Translator translator;
    Block nothing; // stands in wherever no block is known yet
    std::deque<Block> blocks;
    std::vector<BlockStep> steps; // of the block being built
    u64 steps_held = 0;
    std::array<Block *, 1 << SettledLines::index_bits> recent{};
    // By physical page, then by pc and the id of the entry node.
    std::unordered_map<u64, std::map<std::pair<u64, u32>, Block *>> by_page;
};

} // namespace teesim

// Translated blocks, keyed by physical address so that they outlive every TLB fence. A store to
// bytes near translated code drops that page's blocks, so they never differ from RAM.
#pragma once

#include <deque>

#include "sim/spike/fast/translator.h"

namespace teesim {

class CodeCache {
public:
    CodeCache(const Hart &hart, Frame &frame, SlowPaths slow_paths);

    // Translates the block if need be. Gives null for an instruction that reaches into the next
    // page.
    Block *find(u64 pc, u64 physical) {
        Block *block = find_recent(pc, physical);
        return block ? block : find_or_build(pc, physical);
    }
    Block *find_recent(u64 pc, u64 physical) const {
        Block *block = recent[recent_index(pc)];
        return block->pc == pc && block->physical == physical ? block : nullptr;
    }

    // `bytes` lies in one page of RAM.
    bool holds_code(Range bytes) const { return occupied(bytes.base) & sixty_fourths(bytes); }
    void note_store(Range bytes);

    bool full() const;
    void clear();

private:
    static u32 recent_index(u64 pc) { return SettledLines::index(pc >> 1); }
    static u64 sixty_fourths(Range bytes) {
        const unsigned first = bytes.base / 64 % 64, last = (bytes.base + bytes.size - 1) / 64 % 64;
        return ~u64{0} << first & ~u64{0} >> (63 - last);
    }
    u64 &occupied(u64 address) const {
        return occupancy[(address - hart.ram.range.base) >> page_shift];
    }

    Block *find_or_build(u64 pc, u64 physical);
    Block *build(u64 pc, u64 physical);

    const Hart &hart;
    Frame &frame;
    Translator translator;
    Block nothing; // stands in wherever no block is known yet
    std::deque<Block> blocks;
    std::array<Block *, 1 << SettledLines::index_bits> recent{};
    std::unordered_map<u64, std::unordered_map<u64, Block *>> by_page; // physical page, then pc
    LazyArray<u64> occupancy; // for each page, a bit for each 64 bytes that hold code
};

} // namespace teesim

#include "sim/spike/fast/code_cache.h"

namespace teesim {

CodeCache::CodeCache(const Hart &hart, Frame &frame, SlowPaths slow_paths)
    : hart(hart), frame(frame), translator(hart, slow_paths),
      occupancy(hart.ram.range.size >> page_shift) {
    recent.fill(&nothing);
}

Block *CodeCache::find_or_build(u64 pc, u64 physical) {
    if (physical % page_size + length_of(hart.ram.read<u16>(physical)) > page_size)
        return nullptr;
    Block *&block = by_page[physical >> page_shift][pc];
    if (!block)
        block = build(pc, physical);
    return recent[recent_index(pc)] = block;
}

Block *CodeCache::build(u64 pc, u64 physical) {
    Block &block = blocks.emplace_back();
    block.pc = pc;
    block.physical = physical;
    block.successors.fill(&nothing);
    u64 size = 0;
    do {
        const u16 parcel = hart.ram.read<u16>(physical + size);
        const u32 bits = length_of(parcel) == 2 ? parcel : hart.ram.read<u32>(physical + size);
        block.last = block.steps.emplace_back(hart.prepare(bits, pc + size));
        size += block.last.length;
    } while (!block.last.ends_block() && !ends_page(block.last.pc, block.last.length));
    block.body = {block.steps.data(), block.steps.size() - (block.last.op == Op::System)};
    block.code = translator.translate(block);

    occupied(physical) |= sixty_fourths({physical, size});
    for (Line line = hart.l1d.line_of(physical); line <= hart.l1d.line_of(physical + size - 1);
         ++line)
        frame.data_lines.forget(line);
    return &block;
}

void CodeCache::note_store(Range bytes) {
    if (!holds_code(bytes))
        return;
    const auto page = by_page.extract(bytes.base >> page_shift);
    for (const auto &[pc, block] : page.mapped())
        block->pc = Block::dead;
    occupied(bytes.base) = 0;
}

bool CodeCache::full() const {
    constexpr u64 most_blocks = 100'000;
    return translator.full() || blocks.size() > most_blocks;
}

void CodeCache::clear() {
    for (const auto &[page, page_blocks] : by_page)
        occupied(page << page_shift) = 0;
    by_page.clear();
    blocks.clear();
    recent.fill(&nothing);
    translator.clear();
}

} // namespace teesim

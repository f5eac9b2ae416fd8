#include "sim/spike/engines/fast/code_cache.h"

namespace teesim {

CodeCache::CodeCache(const Hart &hart, SharedCode &shared, Frame &frame, BlockTiming &timing,
                     SlowPaths slow_paths)
    : hart(hart), shared(shared), frame(frame), timing(timing),
      translator(hart, frame, timing, slow_paths) {
    shared.caches.push_back(this);
    recent.fill(&nothing);
}

Block *CodeCache::find_or_build(u64 pc, u64 physical, TimingNode *entry) {
    if (physical % page_size + length_of(hart.ram.read<u16>(physical)) > page_size ||
        hart.watches(pc))
        return nullptr;
    Block *&block = by_page[physical >> page_shift][{pc, entry->id}];
    if (!block)
        block = build(pc, physical, entry);
    return recent[recent_index(pc, entry)] = block;
}

Block *CodeCache::build(u64 pc, u64 physical, TimingNode *entry) {
    Block &block = blocks.emplace_back();
    block.pc = pc;
    block.physical = physical;
    block.entry = block.whole.node = entry;
    block.successors.fill(&nothing);
    PipelineState state = *entry->state;
    u64 size = 0;
    steps.clear();
    do {
        const u16 low_half = hart.ram.read<u16>(physical + size);
        const u32 bits = length_of(low_half) == 2 ? low_half : hart.ram.read<u32>(physical + size);
        block.last = hart.prepare(bits, pc + size, physical + size);
        steps.push_back({block.last, block.whole});
        size += block.last.length;
        block.whole.instructions += block.last.op != Op::System;
        if (block.last.op != Op::System) {
            block.whole.cycles += timing.plan(state, block.last.operation);
            block.whole.node = nullptr;
            steps.back().issued_at = block.whole.cycles;
            steps.back().awaits = state.awaits;
            steps.back().slots_at_wait = state.slots_at_wait;
        }
    } while (!hart.checkpoint_follows(block.last));
    block.whole.node = timing.graph.node_of(state);
    block.words_ahead = state.words_ahead;
    block.steps = steps;
    steps_held += block.steps.size();
    block.code = translator.translate(block);

    occupied(physical) |= sixty_fourths({physical, size});
    for (Line line = hart.l1d.line_of(physical); line <= hart.l1d.line_of(physical + size - 1);
         ++line)
        for (CodeCache *cache : shared.caches)
            cache->frame.data_lines.forget(line);
    return &block;
}

TimingNode *CodeCache::node_before(const BlockStep &step) {
    if (!step.before.node) {
        const BlockStep *earlier = step.first();
        PipelineState state = *earlier->before.node->state;
        for (; earlier != &step; ++earlier)
            timing.plan(state, earlier->operation);
        step.before.node = timing.graph.node_of(state);
    }
    return step.before.node;
}

void CodeCache::note_store(Range bytes) {
    if (!holds_code(bytes))
        return;
    for (CodeCache *cache : shared.caches)
        if (const auto page = cache->by_page.extract(bytes.base >> page_shift))
            for (const auto &[key, block] : page.mapped())
                block->pc = Block::dead;
    occupied(bytes.base) = 0;
}

bool CodeCache::full() const {
    // Together about 100 MiB at the most.
    constexpr u64 most_blocks = 60'000, most_steps = 300'000, most_nodes = 100'000;
    return translator.full() || blocks.size() > most_blocks || steps_held > most_steps ||
           timing.graph.size() > most_nodes;
}

void CodeCache::clear() {
    by_page.clear();
    blocks.clear();
    steps_held = 0;
    recent.fill(&nothing);
    translator.clear();
}

} // namespace teesim

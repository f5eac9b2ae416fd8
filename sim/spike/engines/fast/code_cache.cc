#include "sim/spike/engines/fast/code_cache.h"

namespace teesim {

CodeCache::CodeCache(const Hart &hart, const Frame &frame, Needs needs, const SlowPaths &slow_paths)
    : graph(hart.pipeline), translator(hart, frame, needs, slow_paths), hart(hart), needs(needs),
      occupancy(hart.ram.range.size >> page_shift) {
    arena.prefer_huge_pages();
}

void CodeCache::add_hart(Frame &frame) {
    frames.push_back(&frame);
    frame.node = graph.drained;
}

template <typename Element> std::span<Element> CodeCache::allocate(u64 count) {
    constexpr u64 step = alignof(Element) / sizeof(u64);
    allocated = (allocated + step - 1) / step * step;
    auto *first = reinterpret_cast<Element *>(&arena[allocated]);
    std::uninitialized_value_construct_n(first, count);
    allocated += count * sizeof(Element) / sizeof(u64);
    return {first, count};
}

TimedBlock *CodeCache::find(u64 pc, u64 physical, TimingNode *entry) {
    if (physical % page_size + length_of(hart.ram.read<u16>(physical)) > page_size ||
        hart.watches(pc) || hart.is_observed({pc, 2}))
        return nullptr;
    TimedBlock *&first = buckets[bucket_of(pc, physical, entry)], *timed = first;
    while (timed && (timed->pc != pc || timed->physical != physical || timed->entry != entry))
        timed = timed->in_same_bucket;
    if (!timed) {
        timed = allocate<TimedBlock>(1).data();
        timed->in_same_bucket = std::exchange(first, timed);
    }
    if (timed->steps.empty()) {
        Page &page = pages[physical >> page_shift];
        Block &block = page.blocks[pc];
        if (block.steps.empty())
            block = build(pc, physical);
        is_full |= translator.full() || allocated > most_words;
        if (hart.is_observed({pc, block.steps.back().pc + 2 - pc}))
            return nullptr;
        page.timed.push_back(timed);
        TimedBlock *const neighbour = timed->in_same_bucket;
        *timed = time(block, entry);
        timed->in_same_bucket = neighbour;
    }
    return timed;
}

Block CodeCache::build(u64 pc, u64 physical) {
    u64 size = 0;
    steps.clear();
    do {
        const u16 low_half = hart.ram.read<u16>(physical + size);
        const u32 bits = length_of(low_half) == 2 ? low_half : hart.ram.read<u32>(physical + size);
        size += steps.emplace_back(hart.prepare(bits, pc + size, physical + size)).length;
    } while (!hart.checkpoint_follows(steps.back()));

    occupied(physical) |= sixty_fourths({physical, size});
    for (Line line = hart.l1d.line_of(physical); line <= hart.l1d.line_of(physical + size - 1);
         ++line)
        for (Frame *frame : frames)
            frame->data_lines.forget(line);

    const std::span kept = allocate<Step>(steps.size());
    std::ranges::copy(steps, kept.begin());
    return translator.translate(kept);
}

TimedBlock CodeCache::time(const Block &block, TimingNode *entry) {
    TimedBlock timed{.entrances = {block.entrances[FromOtherPage], block.entrances[FromOtherLine]},
                     .pc = block.steps[0].pc,
                     .entry = entry,
                     .untimed = &block,
                     .steps = block.steps,
                     .physical = block.steps[0].physical};
    timed.instructions = block.steps.size() - (timed.last().op == Op::System);
    timed.end = entry;
    if (needs.dataflow)
        return timed;
    timed.progress = allocate<TimedBlock::Progress>(block.steps.size() + 1).data();
    PipelineState state = *entry->state;
    for (u32 index = 0; index < timed.instructions; ++index) {
        const Operation &operation = block.steps[index].operation;
        timed.cycles += hart.pipeline.issue(state, operation);
        const bool awaits = state.awaits, uses = awaits || hart.pipeline.iterates(operation.kind);
        timed.progress[index + 1] = {nullptr, timed.cycles, awaits, state.slots_at_wait, uses};
        timed.iterates |= uses;
    }
    timed.words_ahead = state.words_ahead;
    timed.end = graph.node_of(state);
    return timed;
}

TimingNode *CodeCache::node_before(const TimedBlock &block, u32 index) {
    if (!block.progress)
        return block.entry;
    TimingNode *&node = block.progress[index].node;
    if (!node) {
        PipelineState state = *block.entry->state;
        for (const Step &step : block.steps.first(index))
            hart.pipeline.issue(state, step.operation);
        node = graph.node_of(state);
    }
    return node;
}

void CodeCache::note_store(Range bytes) {
    if (!holds_code(bytes))
        return;
    occupied(bytes.base) = 0;
    const Page page = std::exchange(pages[bytes.base >> page_shift], {});
    for (TimedBlock *timed : page.timed) {
        timed->steps = {};
        timed->entrances.fill(translator.arrive());
    }
}

void CodeCache::clear() {
    std::vector<PipelineState> states;
    states.reserve(frames.size());
    for (const Frame *frame : frames)
        states.push_back(*frame->node->state);
    graph.clear();
    for (unsigned index = 0; index < frames.size(); ++index) {
        frames[index]->node = graph.node_of(states[index]);
        frames[index]->recent.clear();
    }
    std::ranges::fill(buckets, nullptr);
    pages.clear();
    allocated = 0;
    is_full = false;
    translator.clear();
}

} // namespace teesim

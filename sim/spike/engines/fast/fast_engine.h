// Runs blocks of host code, which `Blocks` times: see BlockTiming. It gives exactly the reference
// engine's state, cycles and counters, and hands that engine whatever is rare: misaligned and
// device accesses, stores to code, instructions that cross a page or lie in one of uneven rights or
// tweaks, misses in the tweak cache, and any access that the isolation checker might object to.
#pragma once

#include "sim/spike/engines/fast/page_lookup.h"
#include "sim/spike/engines/reference_engine.h"

namespace teesim {

template <typename Blocks> class FastEngine final : public Engine {
public:
    using Timing = std::remove_reference_t<decltype(Blocks::timing)>;

    FastEngine(Hart &hart, Timing &timing, SharedCode &shared);

    void run() override;
    void drain() override { blocks.drain(); }

private:
    // Each of these says whether it ended at a checkpoint.
    bool run_from_pc();
    bool leave_early(const BlockStep &step);
    bool step_by_reference();
    bool take(Trap taken);

    void run_alone(Block &block);
    // That may flush the very code that is running.
    bool takes_tweak_entry(Line line) const { return tweak_cache && tweak_cache->lacks(line); }
    void make_room();

    // See SlowPaths.
    static FastEngine &of(Engine *engine) { return *static_cast<FastEngine *>(engine); }
    SlowPaths slow_paths();
    u64 access(const BlockStep &step);
    u64 write_through(const BlockStep &step, u64 physical);
    u64 compute(const BlockStep &step);
    u64 fetch(const BlockStep &step, Line line);
    u64 access_line(const Step &step, Range bytes);
    template <Op op> static HostCode finish(Engine *engine, Block *block, u64 next_pc);
    HostCode follow(Block &block, u64 next_pc, Redirect redirect, Block *&successor);

    Hart &hart;
    const TweakCache *tweak_cache;
    ReferenceEngine reference;
    const BlockStep *latest_slow = nullptr; // the step that left host code, unless a block finished
    Block *alone = nullptr;                 // has finished, but for a mark or a System step
    Frame frame{};
    Blocks blocks;
    CodeCache code;
    PageLookup pages;
};

} // namespace teesim

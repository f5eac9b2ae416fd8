// Runs blocks of host code with memoised timing, or for an out-of-order core, timing each block
// after it has run. It gives exactly the reference engine's state,
// cycles and counters, and hands that engine whatever is rare: misaligned and device accesses,
// stores to code, instructions that cross a page or lie in one of uneven rights or tweaks, misses
// in the tweak cache, and any access that the isolation checker might object to.
#pragma once

#include "sim/spike/engines/fast/code_cache.h"
#include "sim/spike/engines/reference_engine.h"

namespace teesim {

class FastEngine final : public Engine {
public:
    FastEngine(Hart &hart, SharedCode &shared);

    void run() override;
    void drain() override;

private:
    // Each of these says whether it ended at a checkpoint.
    bool run_from_pc();
    bool leave_early(const BlockStep &step);
    bool step_by_reference();
    bool take(Trap taken);

    void account(const BlockStep *first, const Progress &progress);
    void catch_up(const BlockStep *first, u32 count);
    void retire_steps(const BlockStep *first, u32 count);
    void wait_for_loads(const BlockStep *first, u32 count);
    template <typename Work> u64 at_time_of(const BlockStep &step, Work work);
    template <typename Work> u64 executing(const BlockStep &step, Work work);
    void run_alone(const Step &step);
    u64 locate(PageTables &tables, const Context &context, Range bytes, Access access);
    u64 look_up(SettledPages &pages, const Context &context, Range bytes, Access access);
    bool settles_data_page(const Context &context) const;
    // That may flush the very code that is running.
    bool takes_tweak_entry(Line line) const { return tweak_cache && tweak_cache->lacks(line); }
    void follow_context();
    void make_room();

    // See SlowPaths.
    SlowPaths slow_paths();
    u64 access(const BlockStep &step);
    u64 write_through(const BlockStep &step, u64 physical);
    u64 compute(const BlockStep &step);
    u64 fetch(const BlockStep &step, Line line);
    u64 access_line(const Step &step, Range bytes);
    template <Op op> static HostCode finish(FastEngine *engine, Block *block, u64 next_pc);
    HostCode follow(Block &block, u64 next_pc, Redirect redirect, Block *&successor);

    Hart &hart;
    const TweakCache *tweak_cache;
    ReferenceEngine reference;
    TimingGraph timing;
    TimingNode *drained, *node;             // `node` is current only outside host code
    const BlockStep *latest_slow = nullptr; // the step that left host code, unless a block finished
    const Step *alone = nullptr; // a mark or System step that a finished block left to run
    u32 caught_up = 0;           // steps of the running block that catch_up() has seen to
    std::optional<Trap> trap;    // raised by a slow path, and not yet taken

    // Machine mode has tables of its own, so that a trap and its return forget nothing.
    PageTables machine_pages, lower_pages;
    PageTables *fetch_pages = &machine_pages;
    Context lower_context;
    u64 context_version = ~u64{0}, pmp_version = 0;
    bool translatable = false; // misa has all that host code assumes

    Frame frame;
    CodeCache code;
};

} // namespace teesim

// A run of instructions up to a checkpoint, and the contract of the host code made for it.
#pragma once

#include "sim/spike/engines/engine.h"
#include "sim/spike/engines/fast/settled_pages.h"
#include "sim/spike/engines/fast/timing_graph.h"
#include "sim/spike/hart/hart.h"

namespace teesim {

using HostCode = const u8 *;

// The pipeline after some of a block's steps.
struct Progress {
    // Few blocks are ever left early, so within one this is null until node_before() is asked.
    mutable TimingNode *node = nullptr;
    u32 cycles = 0, instructions = 0;
};

struct BlockStep : Step {
    const BlockStep *first() const { return this - before.instructions; } // of its block

    Progress before;
    u32 issued_at = 0;   // in cycles from the block's start
    bool awaits = false; // these two as in PipelineState
    u8 slots_at_wait = 0;
};

struct Block {
    static constexpr u64 dead = 1; // no instruction has this pc

    HostCode code = nullptr;
    u64 pc = dead, physical = 0;
    const TimingNode *entry = nullptr;
    Progress whole;      // of what `code` runs: every step but a final System one
    int words_ahead = 0; // as in the state after that
    Progress alone;      // of that one, once it has run on a core that does not drain for it
    Step last{};
    std::array<Block *, 8> successors{}; // the latest, for each Redirect and direction
    std::array<u8 *, 2> links{};         // for each direction, a jump that is yet to be aimed
    std::vector<BlockStep> steps;
};

// One privilege level's settled pages, for each Access.
using PageTables = std::array<SettledPages, 3>;

// What host code reads as it runs.
struct Frame {
    PageTables *data_pages;
    u32 fp_accessible; // floating-point loads and stores need neither trap nor mark state dirty
    SettledLines data_lines, fetch_lines;
    std::array<u64, page_size / 2>
        addresses; // of each step's access, if the BlockTiming asks for them
};

// Whom host code calls when no shortcut applies.
struct SlowPaths {
    Engine *engine;
    // Gives the physical address for a load or store, or 0 to leave host code.
    u64 (*access)(Engine *, const BlockStep *);
    // For a store on a settled line of a write-through cache; gives the address back.
    u64 (*write_through)(Engine *, const BlockStep *, u64 physical);
    // Has Spike run the instruction; gives 0 to leave host code.
    u64 (*compute)(Engine *, const BlockStep *);
    // For a step that starts or awaits the IterativeUnit.
    void (*iterate)(Engine *, const BlockStep *);
    // Fetches a line that the step lies in; gives anything but 0.
    u64 (*fetch)(Engine *, const BlockStep *, Line);
    // Accounts for a block that ran to its end, and gives the next code or null. Each Op that ends
    // blocks has its own, and the first serves the rest.
    using Finish = HostCode (*)(Engine *, Block *, u64 next_pc);
    Finish finish_plain, finish_branch, finish_jump, finish_jump_register;
};

} // namespace teesim

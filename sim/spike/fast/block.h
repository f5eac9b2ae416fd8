// A run of instructions up to a checkpoint, and the contract of the host code made for it.
#pragma once

#include "sim/spike/fast/settled_pages.h"
#include "sim/spike/fast/timing_memo.h"

namespace teesim {

class FastEngine;

// One privilege level's settled pages, for each Access.
using PageTables = std::array<SettledPages, 3>;

// What host code reads as it runs, and whom it calls when a shortcut does not apply.
struct Frame {
    PageTables *data_pages;
    u64 ram_origin;    // the host address of physical address 0
    u32 fp_accessible; // floating-point loads and stores need neither trap nor mark state dirty
    FastEngine *engine;
    SettledLines data_lines, fetch_lines;
};

struct SlowPaths {
    // Gives the physical address for a load or store, or 0 to leave the block.
    u64 (*access)(Frame *, const Step *);
    // Has Spike run the instruction; gives 0 to leave the block.
    u64 (*compute)(Frame *, const Step *);
    // Fetches a line of instructions; gives anything but 0.
    u64 (*fetch)(Frame *, Line);
};

// Host code takes the address of x16, so that every register is a short displacement away. It
// gives the next pc, or an odd number if it left early: twice the steps completed, plus one.
constexpr unsigned middle_register = 16;
using HostCode = u64 (*)(u64 *registers, Frame *frame);

struct Block {
    static constexpr u64 dead = 1; // no instruction has this pc

    HostCode code = nullptr;
    u64 pc = dead, physical = 0;
    std::span<const Step> body; // what `code` runs: the steps, less a final System one
    Step last{};
    std::array<Block *, 2> successors{}; // in the same page: the one that follows, and a target
    BlockTiming timing;
    std::vector<Step> steps;
};

} // namespace teesim

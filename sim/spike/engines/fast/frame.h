// What one hart's host code and its engine share.
#pragma once

#include "sim/spike/engines/engine.h"
#include "sim/spike/engines/fast/recent_blocks.h"
#include "sim/spike/engines/fast/settled_pages.h"

namespace teesim {

struct Frame {
    // Host code knows a line of data by its address on the host. The code of equally aligned
    // programs would share slots if those were not spread.
    explicit Frame(Hart &hart)
        : counters(hart.predictor.counters.entries.data()),
          taken_before(hart.predictor.taken_before.entries.data()),
          last_target(hart.predictor.last_target.entries.data()),
          returns(hart.predictor.returns.data()),
          data_lines(hart.ram.host_offset() >> hart.l1d.line_shift, 0), fetch_lines(0, 0x9e37) {}

    // These three are in host registers while host code runs.
    u64 tally = 0;               // a Tally, less the cycles that may pass before a slow exit
    TimedBlock *block = nullptr; // that is running
    SettledPages::Slot *pages = nullptr; // for data, and then for fetches

    Engine *engine = nullptr;
    TimingNode *node = nullptr; // the pipeline's state, except while a block runs
    bool moves_fp = false;      // host code may load and store floating-point registers
    u32 fp_lease = 0;           // see HostFpu
    static constexpr u32 longest_fp_lease = 4;

    // The predictor's tables.
    u8 *const counters;
    u64 *const taken_before, *const last_target, *const returns;

    std::array<u64, page_size / 2> noted{}; // by step: an address, or an operand to multiply
    RecentBlocks recent;
    SettledLines data_lines, fetch_lines;
};

// What a core's timing needs of host code.
struct Needs {
    // It has no costs for a TimedBlock::Exit, but a GroupCode for each group, which reads the
    // address of each load and store.
    bool dataflow = false;
};

// All that a slow path needs of a load or a store that hits. Its Step would be a miss for the host.
struct AccessSite {
    u16 index;
    u8 size;
    u8 store : 4, floating : 4;
};

// Likewise of a branch.
struct BranchSite {
    u64 compressed : 1, half_pc : 63;
};

// Whom host code calls when no shortcut applies.
struct SlowPaths {
    struct Answer {
        u64 value = 0;
        HostCode elsewhere = nullptr; // if set, the block has been left, and host code goes there
    };
    using Path = Answer (*)(Engine *, u64, u64);

    Path access; // takes an address and an AccessSite, and gives the address on the host

    // The second argument of these is the index of a step.
    Path access_line;   // takes that, if only the page is settled, and gives it back
    Path write_through; // likewise, for a store on a settled line
    Path compute;       // has Spike run it
    Path fetch;         // takes a line that it lies in

    // These give the next code.
    Path finish;    // a block that has not told the predictor; takes the next pc
    Path take_exit; // one that has; takes the target of an indirect jump, and the exit's index
    Path look_up;   // after an indirect jump's exit has been paid for; takes its target and node
    Path arrive;    // at a block whose page is unsettled, or has been written

    // With Needs::dataflow, one of these comes before an exit, and has it carry if need be. The
    // second argument is the block's GroupCode, or null unless it has just one.
    Path time;                       // takes the target of an indirect jump, and gives it back
    std::array<Path, 2> time_branch; // if not taken, and if taken; takes a BranchSite
};

} // namespace teesim

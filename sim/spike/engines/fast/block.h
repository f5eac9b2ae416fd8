// A run of instructions up to a checkpoint: its host code, and its time.
#pragma once

#include <bit>
#include <span>

#include "models/core/window.h"
#include "sim/spike/engines/fast/timing_graph.h"
#include "sim/spike/hart/hart.h"

namespace teesim {

using HostCode = const u8 *;

// A block's code begins by checking that its page is settled, and then its first line. One that
// comes from nearby skips what it knows.
enum Entrance : u8 { FromOtherPage, FromOtherLine, FromSameLine };
using Entrances = std::array<HostCode, 3>;

// A jump to a block in the same page. That has the same code in every state of the pipeline, and is
// dropped with this one, so the jump can be aimed at it for good.
struct NearJump {
    u8 *end = nullptr; // null if there is none
    Entrance entrance = FromOtherPage;
};
using NearJumps = std::array<NearJump, 2>; // if the last step is not taken, and if it is

// Puts one of a block's groups through an out-of-order core's Dataflow.
using GroupCode = Entries (*)(u64 flow, const u64 *addresses);

struct Block {
    std::span<const Step> steps;
    Entrances entrances;
    NearJumps jumps;
    std::vector<GroupCode> groups;
};

// What host code has run and not yet told the hart of. As one word, it takes one addition a block.
struct Tally {
    static constexpr u64 most_cycles = 1 << 14; // so that no field overflows
    static Tally of(u64 word) { return std::bit_cast<Tally>(word); }
    u64 word() const { return std::bit_cast<u64>(*this); }

    u64 mispredictions : 15 = 0, bubbles : 15 = 0, instructions : 18 = 0;
    u64 cycles : 16 = 0; // with the bubbles
};

// A block as entered in one state of the pipeline, from which an in-order core's cycles follow.
struct alignas(64) TimedBlock {
    static constexpr u64 no_pc = 1;

    // One way to end. Host code adds its cost to the tally, and goes on unless that carries.
    struct Exit {
        static constexpr u64 always_carries = ~u64{0};

        u64 cost = always_carries;
        union {
            TimedBlock *next = nullptr;
            TimingNode *node; // after an indirect jump, whose target is looked up
        };
    };
    // One for each Redirect, and one more for a branch that is wrongly guessed to be taken.
    static constexpr unsigned exit_of(Redirect redirect, bool taken) {
        return static_cast<u8>(redirect) + (redirect == Redirect::Mispredicted && !taken);
    }
    static Redirect redirect_of(u32 exit) { return static_cast<Redirect>(std::min(exit, 3U)); }
    static bool is_taken(u32 exit) { return exit % 4; }

    // The pipeline once a step has issued, or ahead of the first.
    struct Progress {
        TimingNode *node = nullptr; // few blocks are left early, so it is null until it is needed
        u32 cycles = 0;
        bool awaits = false; // these two as in PipelineState
        u8 slots_at_wait = 0;
        bool uses_unit = false; // the step starts or awaits the IterativeUnit
    };

    const Step &last() const { return steps.back(); }

    // In a large program each cache line of these costs the host a miss. So the first has all that
    // host code mostly needs, and the last all that a slow path does.
    std::array<HostCode, FromSameLine> entrances{};
    u64 pc = no_pc;
    TimingNode *entry = nullptr;
    std::array<Exit, 5> exits{};
    const Block *untimed = nullptr;
    TimedBlock *in_same_bucket = nullptr; // of the CodeCache

    std::span<const Step> steps; // empty once its page has been written
    u64 physical = 0;
    // By the number of steps that have run. A final System step has one once it has run on a core
    // that does not drain for it.
    Progress *progress = nullptr;
    u32 instructions = 0;  // that host code runs: every step but a final System one
    u32 cycles = 0;        // of those
    int words_ahead = 0;   // as in the state after them
    bool iterates = false; // some step uses the IterativeUnit
    TimingNode *end = nullptr;
};

} // namespace teesim

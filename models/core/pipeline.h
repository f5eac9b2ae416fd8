// An in-order pipeline, such as the SiFive U74's or Rocket's, as a state machine over instructions.
//
// An instruction issues once a slot, its pipe and its operands are free. Memory operations share
// one pipe; branches, multiplies and floating point share the other; integer ALU work takes
// either. ALU work, branches and store data can take their operands a few stages late. So does ALU
// work whose destination has a write on its way, since results have to arrive in order.
//
// Cache misses, walks and long divides freeze the whole pipeline, so they add to the time and
// leave the state alone. The state is relative to the current cycle, which lets it be memoised.
#pragma once

#include <array>

#include "models/core/predictor.h"
#include "models/core/scoreboard.h"

namespace teesim {

enum class Kind : u8 {
    Alu,
    Load,
    Store,
    Branch, // and jumps
    Multiply,
    Divide,
    FpMove,
    FpConvert,
    FpSingle,
    FpDouble,
    FpDivideSingle,
    FpDivideDouble,
    // The rest run alone, and on most cores, from CsrWrite on they flush the pipeline.
    Alone, // fences, CSR reads, and writes to CSRs that only hold a value
    Atomic,
    CsrWrite,
    TlbFence,
    FetchFence,
    TrapReturn,
};
constexpr unsigned kinds = static_cast<unsigned>(Kind::TrapReturn) + 1;
constexpr bool divides(Kind kind) {
    return kind == Kind::Divide || kind == Kind::FpDivideSingle || kind == Kind::FpDivideDouble;
}
// Integers and floating point each have their own.
constexpr unsigned divider_of(Kind kind) { return kind != Kind::Divide; }

// Registers are numbered x0 to x31, then f0 to f31. x0 stands for none.
constexpr u8 first_fp_register = 32;

// Of an operation on memory.
enum Trait : u8 {
    Short = 1,    // its result is a byte or two, or an SC's
    Acquires = 2, // later accesses wait for the cache to be idle
    Releases = 4, // it does so itself
    Reads = 8,    // these two are for an atomic
    Writes = 16,
};

struct Operation {
    Kind kind = Kind::Alone;
    u8 destination = 0;
    std::array<u8, 3> sources{}; // of a store: the address, then the data
    u16 offset = 0;              // of a load or a store, from its base register
    u8 traits = 0, length = 4;
    u16 low_pc = 0;
    bool flushes = kind >= Kind::CsrWrite; // as it runs alone
};

struct PipelineState {
    std::array<u8, 64> wait{};         // cycles until each register can be read early
    u64 just_written = 0;              // registers written by this cycle's instructions
    std::array<u16, 2> divider_wait{}; // see divider_of()
    u16 issued = 0, pipes_taken = 0;   // in this cycle
    // The latest stores' base register and offset, while a load from there would have to wait.
    struct Store {
        u32 place = 0, wait = 0;
        bool operator==(const Store &) const = default;
    };
    std::array<Store, 2> stores{};

    int words_ahead = 0; // fetched and not yet used, less one
    u16 in_sequence = 0; // the latest word may hold the next instruction too

    // The IterativeUnit is at work, for this register. See await() for the slots.
    u8 iterating = 0, iterated = 0, free_slots = 0;
    u8 slots_at_wait = 0;
    u16 awaits = 0; // the instruction just issued has to await() it
    // Where loads are replayed: until the data cache is idle, and whether accesses wait.
    u8 cache_wait = 0, fenced = 0;
    u8 in_buffer = 0; // the latest instruction had left the queue, so the next word could too
    u8 unused = 0;    // the state is hashed as bytes

    Scoreboard scoreboard; // stays empty unless the core has one

    bool operator==(const PipelineState &) const = default;
};

class Pipeline {
public:
    explicit Pipeline(const Settings &settings);

    // These four move `state` on, and return the cycles that passed.
    u32 issue(PipelineState &state, const Operation &operation) const;
    u32 redirect(PipelineState &state, Redirect redirect) const;
    u32 issue_alone(PipelineState &state, const Operation &operation) const; // less cycles_alone()
    u32 drain(PipelineState &state) const;

    // The cycles that redirect() returns: the branch's own, and those lost to the front end.
    bool ends_cycle(Redirect redirect) const { return redirect >= first_to_end_cycle; }
    u32 bubbles(Redirect redirect) const { return redirect_bubbles[static_cast<u8>(redirect)]; }
    u32 cycles_alone(Kind kind) const { return latency[static_cast<u8>(kind)]; }
    u32 cycles_alone(const Operation &operation) const;
    // Cycles beyond the shortest divide, which go by the bits of the quotient.
    u32 divide_cycles(u64 dividend, u64 divisor) const;

    bool iterates(Kind kind) const {
        return iterative && (kind == Kind::Multiply || kind == Kind::Divide);
    }

    const u32 width, trap_cycles;
    const bool serialises, has_scoreboard;

private:
    u32 pass(PipelineState &state, u32 cycles) const;
    u32 words_of(const PipelineState &state, const Operation &operation) const; // to be fetched
    u32 result_cycles(const Operation &operation) const;
    u32 order_access(PipelineState &state, const Operation &operation) const;

    bool iterative, write_hazards;
    u32 late_stages, divide_bits, store_to_load, replay_cycles;
    u32 narrow_load, fp_load, fp_to_integer, fp_compare, csr_read;
    u32 fetch_bytes, fetch_queue, split_cycles;
    int queued_bubbles; // those of Redirect::Decoded, if they fall on the fetch queue
    Redirect first_to_end_cycle;
    std::array<u32, kinds> latency;
    std::array<u32, 4> redirect_bubbles;
};

} // namespace teesim

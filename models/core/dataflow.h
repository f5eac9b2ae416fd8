// When each instruction of an out-of-order core issues and completes: once it has been dispatched,
// and has its operands and its turn at a unit. A load also waits for the store that it reads, or
// for a line that is on its way.
//
// The rule is written once, over a `Calculator`. Evaluator works it out at once. A simulator may
// give one that makes host code instead, since the rule branches on nothing else that varies.
#pragma once

#include <span>

#include "models/core/store_sets.h"
#include "models/core/window.h"

namespace teesim {

// Times are in ticks, so that several instructions can share a cycle.
constexpr u64 ticks_a_cycle = 1 << 12;
constexpr u64 ticks_of(u64 cycles) { return cycles * ticks_a_cycle; }
constexpr u64 cycle_of(u64 ticks) { return ticks / ticks_a_cycle; }

class Dataflow {
public:
    Dataflow(const Settings &settings, const Pipeline &pipeline);

    // Leaves in `at` when it could issue, as the group's instruction with this index.
    template <typename Calculator>
    void find_issue(Calculator &work, const Operation &operation, u32 index);
    // `extra` is the ticks that its own access or divide has added.
    template <typename Calculator>
    void run(Calculator &work, const Operation &operation, u32 index, u64 extra);

    // Loads from there end no sooner than this one did.
    void note_arrival(Range line, u64 end);

    static constexpr u64 word_count = page_size / 8;
    static constexpr u64 word_of(u64 address) { return address / 8 % word_count; }
    // An instruction that waits no longer than this is not counted in the issue queue.
    static constexpr u64 short_wait = ticks_of(8);

    std::array<u64, 64> ready{}; // of each register
    u64 dispatch = 0;            // of the group's first instruction
    u64 completed = 0;           // the latest that any instruction has
    u64 resolved = 0;            // the latest branch
    // Set when a load has issued ahead of the address of the store that it reads.
    struct {
        u64 found_at = 0, load = 0, store = 0; // the last two as in StoreSets
    } violation;
    const u64 slot; // from one instruction's dispatch to the next's

private:
    // Pipelined units of one kind. They take turns in program order, but lose none to an
    // instruction that still waits for its operands.
    struct Units {
        u64 next_turn = 0, interval;
    };
    Units &units_for(Kind kind) {
        const bool multiplies = kind == Kind::Multiply || kind == Kind::Divide;
        return kind == Kind::Alu || kind == Kind::Branch   ? integer
               : kind == Kind::Load || kind == Kind::Store ? memory
               : multiplies                                ? multiply
                                                           : floating;
    }
    u64 latency_of(Kind kind) const { return ticks_of(pipeline.cycles_alone(kind)); }
    template <typename Calculator> void find_turn(Calculator &work, Kind kind, u32 index);
    template <typename Calculator> void await_operands(Calculator &work, const Operation &);
    template <typename Calculator> void load(Calculator &work, const Operation &, u64 extra);
    template <typename Calculator> void store(Calculator &work, const Operation &, u64 extra);

    const Pipeline &pipeline;
    const bool guesses_order, has_issue_queue;
    Units integer, memory, multiply, floating;
    std::array<u64, 2> divider_free{}; // see divider_of()
    // For each word of a page: its latest address, when that can be read, when a store to it knew
    // its address, and which store that was.
    std::array<u64, word_count> addresses{}, readable{}, addressed{}, writers{};

public:
    StoreSets sets;
};

// Its operations take variables, or members of the Dataflow.
struct Evaluator {
    static void set(u64 &target, u64 source, u64 plus = 0) { target = source + plus; }
    static void set_constant(u64 &target, u64 value) { target = value; }
    static void raise(u64 &target, u64 source) { target = std::max(target, source); }
    static u64 &element(auto &array, u64 index) { return array[index]; }
    static void if_equal(u64 first, u64 second, auto then) { first == second ? then() : void(); }
    static void if_before(u64 first, u64 second, auto then) { first < second ? then() : void(); }
    void find_word() { word = Dataflow::word_of(address); } // which also sets `address`
    void count_if_waiting() { waiting += dispatch + Dataflow::short_wait < at; }

    const u64 dispatch;
    u64 &completed;
    const u64 address = 0; // of a load or a store
    u64 at = 0, word = 0, waiting = 0;
};

template <typename Calculator> void Dataflow::find_turn(Calculator &work, Kind kind, u32 index) {
    work.set(work.at, work.dispatch, index * slot);
    if (const Units &units = units_for(kind); units.interval > slot)
        work.raise(work.at, units.next_turn);
}

template <typename Calculator>
void Dataflow::await_operands(Calculator &work, const Operation &operation) {
    const Kind kind = operation.kind;
    // A store's data is not needed until it completes.
    for (const u8 source : std::span(operation.sources).first(kind == Kind::Store ? 1 : 3))
        if (source)
            work.raise(work.at, ready[source]);
    if (kind == Kind::Load && sets.exist) {
        work.set(work.word, sets.of_load[StoreSets::index_of(operation)]);
        work.raise(work.at, work.element(sets.addressed, work.word));
    }
}

template <typename Calculator>
void Dataflow::find_issue(Calculator &work, const Operation &operation, u32 index) {
    find_turn(work, operation.kind, index);
    await_operands(work, operation);
}

template <typename Calculator>
void Dataflow::run(Calculator &work, const Operation &operation, u32 index, u64 extra) {
    const Kind kind = operation.kind;
    find_turn(work, kind, index);
    if (Units &units = units_for(kind); units.interval > slot)
        work.set(units.next_turn, work.at, units.interval);
    await_operands(work, operation);
    if (divides(kind))
        work.raise(work.at, divider_free[divider_of(kind)]);
    if (has_issue_queue && kind != Kind::Store)
        work.count_if_waiting();

    if (kind == Kind::Load)
        load(work, operation, extra);
    else if (kind == Kind::Store)
        store(work, operation, extra);
    else
        work.set(work.at, work.at, latency_of(kind) + extra);

    if (divides(kind))
        work.set(divider_free[divider_of(kind)], work.at);
    if (kind == Kind::Branch)
        work.set(resolved, work.at);
    if (operation.destination)
        work.set(ready[operation.destination], work.at);
    work.raise(work.completed, work.at);
}

template <typename Calculator>
void Dataflow::load(Calculator &work, const Operation &operation, u64 extra) {
    work.set(work.at, work.at, extra);
    work.find_word();
    work.if_equal(work.address, work.element(addresses, work.word), [&] {
        if (guesses_order)
            work.if_before(work.at, work.element(addressed, work.word), [&] {
                work.set(violation.found_at, work.element(addressed, work.word));
                work.set(violation.store, work.element(writers, work.word));
                work.set_constant(violation.load, StoreSets::index_of(operation));
            });
        work.raise(work.at, work.element(readable, work.word));
    });
    work.set(work.at, work.at, latency_of(Kind::Load));
}

template <typename Calculator>
void Dataflow::store(Calculator &work, const Operation &operation, u64 extra) {
    if (sets.exist) {
        work.set(work.word, sets.of_store[StoreSets::index_of(operation)]);
        work.raise(work.element(sets.addressed, work.word), work.at);
    }
    work.find_word();
    work.set(work.element(addresses, work.word), work.address);
    if (guesses_order)
        work.set(work.element(addressed, work.word), work.at);
    if (sets.exist)
        work.set_constant(work.element(writers, work.word), StoreSets::index_of(operation));
    if (operation.sources[1])
        work.raise(work.at, ready[operation.sources[1]]);
    if (has_issue_queue)
        work.count_if_waiting();
    work.set(work.element(readable, work.word), work.at);
    work.set(work.at, work.at, latency_of(Kind::Store) + extra);
}

} // namespace teesim

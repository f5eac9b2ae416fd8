// An out-of-order core, timed in one pass over the instructions in program order.
//
// An instruction is dispatched when the front end has brought it and the window has room, issues
// when its operands and a unit are ready, and commits in order. Renaming is perfect, and a load
// waits only for the store that it reads. The hart's clock stands at the latest commit.
//
// The MMU and the caches keep time on `aside`, which is set to the cycle at which a fetch or an
// access really starts. What they add there delays only that instruction and its dependants, so
// misses overlap. The hart's clock is charged for the part that holds up a commit.
#pragma once

#include <algorithm>
#include <span>

#include "models/core/timing.h"

namespace teesim {

class OutOfOrderTiming final : public CoreTiming {
public:
    OutOfOrderTiming(const Settings &settings, const Pipeline &pipeline, Clock &clock);

    void begin_fetch() override { aside = Clock(cursor.front); }
    void end_fetch() override;
    void begin_execution(const Operation &operation) override;
    void end_execution() override;

    void await_data(u8 /*destination*/, Line /*line*/, u32 cycles) override {
        aside.stall(Stall::Dcache, cycles);
    }
    void retire(const Operation &operation, u64 address, Redirect next) override {
        commit(operation, address);
        redirect(next);
    }
    // The same in two parts, for a run of steps that each have an `operation`. It is faster.
    template <typename Step> void retire(std::span<const Step> steps, const u64 *addresses);
    void redirect(Redirect redirect);
    void checkpoint() override {}

    void drain() override;
    void end_alone() override {
        end_execution();
        drain();
    }
    void restart() override;

    bool reorders_accesses() const override { return true; }
    bool may_start_before(u64 cycle) const override { return cursor.front < cycle; }

private:
    // When each of the last so many instructions gave up its place.
    class Queue {
    public:
        explicit Queue(u64 size) : freed(size) {}
        u64 room_at() const { return freed[next]; }
        void hold_until(u64 cycle) {
            freed[next] = cycle;
            next = next + 1 == freed.size() ? 0 : next + 1;
        }

    private:
        std::vector<u64> freed;
        u64 next = 0;
    };

    // Pipelined units of one kind.
    class Units {
    public:
        explicit Units(u32 count) : count(count) {}
        u64 take_from(u64 cycle) {
            for (;; ++cycle) {
                u32 &entry = calendar[cycle % calendar.size()];
                const u32 taken = entry - stamp(cycle); // past `count` if it is another cycle's
                if (taken != count) [[likely]] {
                    entry = stamp(cycle) + (taken < count ? taken : 0) + 1;
                    return cycle;
                }
            }
        }

    private:
        static u32 stamp(u64 cycle) { return cycle << 5; }
        u32 count;
        std::array<u32, 1024> calendar{}; // a cycle's stamp, plus the units taken in it
    };

    // When the latest value at an address can be read.
    class Arrivals {
    public:
        void note(u64 key, u64 cycle) { slots[index(key)] = {key, cycle}; }
        u64 of(u64 key) const {
            const auto &[held, cycle] = slots[index(key)];
            return held == key ? cycle : 0;
        }

    private:
        static u8 index(u64 key) { return scatter(key) >> 4; }
        std::array<std::pair<u64, u64>, 256> slots{};
    };

    template <Stall... causes> struct Delay {
        void add(const Clock &spent) {
            unsigned index = 0;
            ((by_cause[index++] += spent.lost_to(causes)), ...);
            total += (spent.lost_to(causes) + ...);
        }
        // Stalls `clock` for each part in turn, but not past `limit`.
        void charge(Clock &clock, u64 limit) {
            unsigned index = 0;
            (clock.stall(causes, std::min(by_cause[index++], excess(limit, clock.now()))), ...);
            *this = {};
        }

        std::array<u64, sizeof...(causes)> by_cause{};
        u64 total = 0;
    };

    struct Times {
        u64 dispatch = 0, commit = 0;
    };
    // What every instruction uses, apart so that a run of them can keep it in host registers.
    struct Cursor {
        Times *next;     // in `history`
        i64 width, size; // of the core and of its window
        u64 front = 0;   // the next instruction is dispatched no sooner
        u64 commit = 0;  // of the latest
    };

    void commit(const Operation &operation, u64 address);
    void make_room_in_history();
    u64 dispatch_cycle(const Cursor &at, Kind kind) const;
    u64 operands_ready(const Operation &operation) const;
    void time(Cursor &at, const Operation &operation, u64 address, u64 extra);

    const Pipeline &pipeline;
    Clock &clock;
    Clock aside;
    const u32 line_shift;
    std::array<Times, 4 * page_size> history{}; // in program order
    Cursor cursor;
    Queue loads, stores;
    Units integer, memory, multiply, floating;
    Arrivals stored_words, missed_lines;
    std::array<u64, 64> ready{};       // of each register
    std::array<u64, 2> divider_free{}; // see divider_of()
    u64 integer_complete = 0;

    // What has held the next instruction up.
    Delay<Stall::Branch, Stall::Tlb, Stall::Icache> front_delay;
    Delay<Stall::Tlb, Stall::Dcache, Stall::Divide, Stall::Device> delay;
    u64 access_end = 0;
};

template <typename Step>
[[gnu::always_inline]] inline void OutOfOrderTiming::retire(std::span<const Step> steps,
                                                            const u64 *addresses) {
    if (cursor.next + steps.size() > history.end())
        make_room_in_history();
    u64 index = 0;
    if (front_delay.total | delay.total && !steps.empty())
        commit(steps[index++].operation, addresses[0]);
    Cursor at = cursor;
    for (; index < steps.size(); ++index)
        time(at, steps[index].operation, addresses[index], 0);
    cursor = at;
    clock.tick(excess(at.commit, clock.now()));
}

[[gnu::always_inline]] inline u64 OutOfOrderTiming::dispatch_cycle(const Cursor &at,
                                                                   Kind kind) const {
    const u64 queue = kind == Kind::Load    ? loads.room_at()
                      : kind == Kind::Store ? stores.room_at()
                                            : 0;
    return std::max(std::max(at.front, queue),
                    std::max(at.next[-at.width].dispatch + 1, at.next[-at.size].commit));
}

// A store's data is not needed until it completes.
[[gnu::always_inline]] inline u64
OutOfOrderTiming::operands_ready(const Operation &operation) const {
    const auto &[first, second, third] = operation.sources;
    const u64 data =
        operation.kind == Kind::Store || operation.kind == Kind::Load ? 0 : ready[second];
    const u64 addend = operation.kind >= Kind::FpSingle ? ready[third] : 0;
    return std::max(std::max(ready[first], data), addend);
}

// `extra` is the time that the instruction's own access or divide has added.
[[gnu::always_inline]] inline void OutOfOrderTiming::time(Cursor &at, const Operation &operation,
                                                          u64 address, u64 extra) {
    // Each case is compiled apart, with its kind as a constant where that saves work.
    const auto run = [&](Kind kind, Units &units,
                         auto complete_from) __attribute__((always_inline)) {
        at.front = dispatch_cycle(at, kind);
        const u64 start = std::max(at.front, operands_ready({kind, 0, operation.sources}));
        const u64 issue = units.take_from(
            divides(kind) ? std::max(start, divider_free[divider_of(kind)]) : start);
        const u32 latency = kind == Kind::Alu ? 1 : pipeline.cycles_alone(kind);
        const u64 complete = complete_from(issue, issue + latency + extra);
        ready[operation.destination] = complete;
        ready[0] = 0;
        at.commit = std::max(std::max(at.commit, complete), at.next[-at.width].commit + 1);
        *at.next++ = {at.front, at.commit};
    };
    const Kind kind = operation.kind;
    if (kind == Kind::Alu || kind == Kind::Branch) {
        run(Kind::Alu, integer, [&](u64, u64 end) { return integer_complete = end; });
    } else if (kind == Kind::Load) {
        // A hit on a line that is still on its way waits for it.
        run(Kind::Load, memory, [&](u64, u64 end) {
            if (extra)
                missed_lines.note(address >> line_shift, end);
            const u64 forwarded = stored_words.of(address / 8) + pipeline.cycles_alone(Kind::Load);
            return std::max(std::max(end, forwarded), missed_lines.of(address >> line_shift));
        });
        loads.hold_until(at.commit);
    } else if (kind == Kind::Store) {
        run(Kind::Store, memory, [&](u64 issue, u64 end) {
            const u64 data = ready[operation.sources[1]];
            stored_words.note(address / 8, std::max(issue, data));
            return std::max(end, data);
        });
        stores.hold_until(at.commit);
    } else {
        run(kind, kind == Kind::Multiply || kind == Kind::Divide ? multiply : floating,
            [&](u64, u64 end) {
                return divides(kind) ? divider_free[divider_of(kind)] = end : end;
            });
    }
}

} // namespace teesim

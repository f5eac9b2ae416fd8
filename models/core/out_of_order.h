// An out-of-order core, timed in one pass over the instructions in program order.
//
// They are fetched and dispatched in groups, each of which ends at a checkpoint or after a few
// instructions. Dataflow says when each completes, and Window when the next group has room. The
// hart's clock stands at the latest group's commit.
//
// The MMU and the caches keep time on `aside`, which is set to the cycle at which a fetch or an
// access really starts. What they add there delays only that instruction and its dependants, so
// misses overlap. The hart's clock is charged for the part that holds up a commit.
#pragma once

#include "models/core/dataflow.h"
#include "models/core/timing.h"

namespace teesim {

class OutOfOrderTiming final : public CoreTiming {
public:
    OutOfOrderTiming(const Settings &settings, const Pipeline &pipeline, Clock &clock);

    void begin_fetch() override {
        fetch_began = clock_at(next_fetch() + instructions_in(group) * fetch_slot);
        aside = Clock(fetch_began);
    }
    void end_fetch() override;
    void begin_execution(const Operation &operation) override;
    void end_execution() override;

    void await_data(u8 /*destination*/, Line /*line*/, u32 cycles) override {
        aside.stall(Stall::Dcache, cycles);
    }
    void retire(const Operation &operation, u64 address, Redirect next) override {
        run(operation, address);
        if (operation.kind == Kind::Branch) {
            checkpoint();
            redirect(next);
        }
    }
    void checkpoint() override {
        if (group)
            end_group(std::exchange(group, 0));
    }

    void drain() override;
    void issue_alone(const Operation &operation) override;
    void end_alone() override {
        end_execution();
        drain();
    }
    void restart() override;

    bool reorders_accesses() const override { return true; }
    bool may_start_before(u64 cycle) const override { return clock_at(flow.dispatch) < cycle; }

    // These are the parts of retire(). While is_between_groups(), a simulator may put a whole
    // group through `flow` itself, and then call end_group().
    void run(const Operation &operation, u64 address);
    void end_group(Entries entries);
    void redirect(Redirect redirect);
    bool is_between_groups() const { return !(group | delay.total); }
    u32 group_size() const { return window.group_size; }

    Dataflow flow;

private:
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

    u64 next_fetch() const { return std::max(fetched, excess(flow.dispatch, fetch_lead)); }
    u64 clock_at(u64 ticks) const { return skipped + cycle_of(ticks); }
    u64 ticks_at(u64 cycle) const { return ticks_of(cycle - skipped); }
    void catch_up(u64 ticks) { clock.tick(excess(clock_at(ticks), clock.now())); }
    void fetch_from(u64 ticks);
    void replay();

    const Pipeline &pipeline;
    Clock &clock;
    Window window;
    // In ticks. A fetch is timed by when its instructions could first be dispatched.
    const u64 fetch_slot, fetch_lead, stages;
    u64 fetched = 0, committed = 0;
    Entries group = 0; // so far
    u64 skipped = 0;   // cycles of long sleeps, for which ticks would have no room

    const u32 line_shift;
    Clock aside;
    u64 fetch_began = 0, access_end = 0;                                  // on that
    Delay<Stall::Tlb, Stall::Dcache, Stall::Divide, Stall::Device> delay; // of the next instruction
};

[[gnu::always_inline]] inline void OutOfOrderTiming::end_group(Entries entries) {
    const u64 count = instructions_in(entries), ticks = count * flow.slot;
    fetched = next_fetch() + count * fetch_slot;
    committed = std::max(committed + ticks, flow.completed);
    const u64 room_at = window.hold(entries, committed + stages);
    flow.dispatch = std::max({flow.dispatch + ticks, fetched, room_at});
    catch_up(committed);
    if (flow.violation.found_at) [[unlikely]]
        replay();
}

// Nothing is fetched beside a taken branch, and after a wrong guess, not until it has run.
[[gnu::always_inline]] inline void OutOfOrderTiming::redirect(Redirect redirect) {
    const u64 next_cycle = ticks_of(cycle_of(fetched + ticks_a_cycle - 1));
    fetched = redirect == Redirect::None ? fetched : next_cycle;
    flow.dispatch = std::max(flow.dispatch, fetched);
    if (redirect > Redirect::Predicted) {
        const u64 known = redirect == Redirect::Mispredicted ? cycle_of(flow.resolved) : 0;
        fetch_from(std::max(fetched, ticks_of(known)) + ticks_of(pipeline.bubbles(redirect)));
    }
}

} // namespace teesim

#include "sim/spike/machine.h"

#include <algorithm>
#include <utility>

#include "sim/spike/fast/fast_engine.h"

namespace teesim {

namespace {

constexpr unsigned a0 = 10, a1 = 11;
// More than it takes to climb through every handler from user to machine mode.
constexpr u64 longest_trap_row = 16;
constexpr u64 unlimited = u64{1} << 62;

u64 limit(const Settings &settings, const std::string &key) {
    return settings.number(key) ? settings.number(key) : unlimited;
}

} // namespace

Machine::Machine(const Settings &settings)
    : ram({settings.number("boot.ram_base"), settings.number("boot.ram_size")}),
      board(settings, ram), shared(settings), hart(settings, board, ram, shared, 0),
      htif(settings, ram), watchdog(hart, settings.number("limit.stuck")),
      instruction_limit(limit(settings, "limit.instructions")),
      cycle_limit(limit(settings, "limit.seconds")) {
    hart.core.pc = settings.number("boot.entry");
    hart.core.x[a1] = settings.number("boot.device_tree");
    hart.doorbell = htif.tohost;
    if (settings.text("engine") == "fast")
        engine = std::make_unique<FastEngine>(hart);
    else
        engine = std::make_unique<ReferenceEngine>(hart);
}

std::string Machine::run() {
    for (;;) {
        if (const std::optional<i32> kind = std::exchange(hart.mark, std::nullopt))
            note_mark(*kind);
        hart.settle_timer();
        if (hart.core.waiting && !sleep())
            return "asleep";
        if (const char *reason = ending())
            return reason;
        if (const std::optional<Trap> interrupt = hart.core.interrupt_to_take()) {
            engine->drain();
            hart.take(*interrupt);
        }
        hart.deadline = next_deadline();
        engine->run();
    }
}

void Machine::note_mark(i32 kind) {
    const u64 *x = hart.core.x;
    if (kind == MARK_PHASE)
        attribution.begin_phase(x[a0], x[a1], totals());
    else if (kind == MARK_DOMAIN)
        attribution.switch_domain(x[a0], hart.clock.now());
    else if (hart.fetch_context.privilege == Privilege::Machine)
        ++ownership_changes;
}

// Skips to the timer interrupt that ends a wfi, and fails if none ever will.
bool Machine::sleep() {
    hart.core.waiting = false;
    if (hart.core.interrupt_raised())
        return true;
    const std::optional<u64> due = hart.timer_due();
    if (!due || !hart.core.timer_enabled())
        return false;
    const u64 now = hart.clock.now();
    hart.clock.stall(Stall::Idle, std::max(std::min(*due, cycle_limit), now) - now);
    hart.settle_timer();
    return true;
}

const char *Machine::ending() {
    exit_code = board.power_off_code() ? board.power_off_code() : htif.serve();
    if (exit_code)
        return "exit";
    if (hart.trap_row.length > longest_trap_row)
        return "trap-loop";
    if (hart.instructions >= instruction_limit)
        return "limit.instructions";
    if (hart.clock.now() >= cycle_limit)
        return "limit.seconds";
    return watchdog.finds_stuck() ? "limit.stuck" : nullptr;
}

u64 Machine::next_deadline() const {
    // The instruction limit cannot come sooner than this, so engines need to watch only the clock.
    const u64 full_speed = (instruction_limit - hart.instructions - 1) / hart.pipeline.width;
    const u64 soonest = std::min({hart.clock.now() + full_speed, cycle_limit, watchdog.next_look(),
                                  hart.timer_due().value_or(unlimited)});
    return std::max(soonest, u64{1}); // 0 is for Hart::interrupt_engine()
}

Totals Machine::totals() const {
    Counters counters = hart.counters();
    shared.report(counters);
    counters["memory.ownership_changes"] = ownership_changes;
    return {hart.clock.now(), hart.instructions, hart.clock.breakdown(), counters};
}

} // namespace teesim

#include "sim/spike/machine.h"

#include <algorithm>
#include <utility>

#include "models/support/plugins.h"
#include "sim/common/saved_machine.h"
#include "sim/spike/recorders/profiling.h"
#include "sim/spike/replay_engine.h"

namespace teesim {

namespace {

// More than it takes to climb through every handler from user to machine mode.
constexpr u64 longest_trap_row = 16;
// An engine with this deadline returns at its first checkpoint; 0 is for Hart::interrupt_engine().
constexpr u64 at_once = 1;

u64 limit_or_never(u64 limit) { return limit ? limit : Harts::never; }

} // namespace

Machine::Machine(const Settings &settings)
    : ram({settings.boot.ram_base, settings.boot.ram_size}), console(settings),
      board(settings, ram, console), shared(settings), harts(settings, board, ram, shared),
      peripherals(settings, board, harts, shared), checker(settings, ram.as_seen()),
      measurement(
          settings, [this] { return totals(); }, ram.as_seen()),
      replay(settings), handovers(settings), htif(settings, ram.as_seen(), console),
      injector(settings, memory_under_attack(), harts.current->hart.protection,
               std::bind_front(&Peripherals::admits, &peripherals), shared.encryption.get()),
      idle_watch(settings.limit.idle), alarms(measurement.alarms, settings.boot.built_in_host),
      debugging(settings, harts), instruction_limit(limit_or_never(settings.limit.instructions)),
      cycle_limit(limit_or_never(settings.limit.seconds)), has_our_monitor(settings.boot.enclaves) {
    if (shared.encryption && harts.tags && settings.rvas.enabled)
        shared.encryption->tags = &*harts.tags;
    if (settings.trace.accesses)
        accesses.emplace(settings, harts);
    console.on_print = [this](char character) {
        measurement.region.note_character(character);
        // What our monitor prints is its log, which holds whatever the programs wrote.
        if (!has_our_monitor || !harts.current->hart.in_monitor())
            panic_watch.see(character);
    };
    checker.on_violation = [this] { harts.current->hart.interrupt_engine(); };
    transfer_protection(".", Archive::Restore, protections());
    for (HartSlot &slot : harts.slots) {
        Hart &hart = slot.hart;
        measurement.activities.add_hart(hart.clock, hart.owners);
        checker.add_hart(checked_harts.emplace_back(hart, checker));
        hart.core.pc = settings.boot.entry;
        hart.core.x[a0] = hart.id;
        hart.core.x[a1] = settings.boot.device_tree;
        hart.core.x[a2] = settings.boot.next_stage;
        // Our firmware powers off through the finisher, so an audit does not need tohost.
        hart.doorbell = injector.mailbox.size ? injector.mailbox : htif.tohost;
        hart.watched = measurement.region.watched_pcs();
        if (settings.trace.timeline)
            hart.on_event = [this, &hart](Event event) {
                measurement.recorders.note({hart.id, hart.clock.now(), hart.core.pc, event});
            };
        if (replay.wanted())
            slot.engine = std::make_unique<ReplayEngine>(hart, replay);
    }
}

GuestMemory Machine::memory_under_attack() {
    GuestMemory memory = ram.as_seen();
    memory.write = [this](u64 address, u64 word) {
        ram.write(address, word);
        harts.slots[0].hart.on_store({address, sizeof word}); // it may have been translated as code
    };
    return memory;
}

std::vector<ProtectionStack *> Machine::protections() {
    std::vector<ProtectionStack *> stacks;
    stacks.reserve(harts.slots.size());
    for (HartSlot &slot : harts.slots)
        stacks.push_back(&slot.hart.protection);
    return stacks;
}

// A hart that sleeps is saved as woken, which a wfi allows.
void Machine::save() {
    SavedState state;
    Hart *latest = &harts.current->hart;
    for (HartSlot &slot : harts.slots) {
        Hart &hart = slot.hart;
        state.harts.push_back({hart.core.registers(), hart.instructions, hart.owners.domain});
        latest = hart.clock.now() > latest->clock.now() ? &hart : latest;
    }
    latest->settle_timer();
    state.cycle = latest->clock.now();
    state.device_stores = board.restoring_stores();
    state.transfer_with(Archive::Save, measurement, checker, console, htif);
    transfer_protection(".", Archive::Save, protections());
}

std::string Machine::run() {
    measurement.region.note_pc(harts.current->hart.core.pc);
    follow_measurement();
    const char *reason = nullptr;
    while (!reason)
        reason = begin_turn() ? take_turn(*harts.current) : "asleep";
    debugging.end(reason, exit_code);
    return reason;
}

// A device may finish while all harts sleep.
bool Machine::begin_turn() {
    for (u64 due; (due = peripherals.next_due()) < Harts::never && due <= harts.next_turn();)
        if (peripherals.advance(due))
            harts.notice_interrupts(due);
    return harts.begin_turn(cycle_limit);
}

const char *Machine::take_turn(HartSlot &slot) {
    Hart &hart = slot.hart;
    hart.settle_timer();
    for (;;) {
        if (const char *reason = ending(slot))
            return reason;
        run_to_deadline(slot);
        attend(slot);
        if (checker.violation)
            return "violation";
        if (exit_code)
            return "exit";
        if (hart.core.waiting) {
            hart.announce({Event::Sleep});
            const bool idle = idle_watch.finds_idle(now(), harts.busy(), console.printed);
            return idle && !alarms.any_set() ? "limit.idle" : nullptr;
        }
        if (hart.clock.now() >= harts.turn_end() && harts.turn_is_over())
            return nullptr;
    }
}

// An interrupt is a stretch of its own, so that its handler's pc can be watched.
void Machine::run_to_deadline(HartSlot &slot) {
    Hart &hart = slot.hart;
    debugging.follow(measurement.region.open());
    hart.deadline = next_deadline(slot);
    const std::optional<Trap> interrupt = hart.core.interrupt_to_take();
    const auto advance = [&] {
        if (!interrupt)
            return slot.parking.skip_laps() ? void() : slot.engine->run();
        slot.parking.forget();
        slot.engine->drain();
        hart.take(*interrupt);
    };
    Recorders &recorders = measurement.recorders;
    if (!recorders.profile || !recorders.on)
        return advance();
    profiling(*recorders.profile, hart, advance);
}

// Deals with whatever made the engine return.
void Machine::attend(HartSlot &slot) {
    Hart &hart = slot.hart;
    hart.settle_timer();
    if (hart.mark || hart.watches(hart.core.pc) || replay.wanted())
        slot.parking.forget();
    if (const std::optional<i32> kind = std::exchange(hart.mark, std::nullopt))
        note_mark(hart, *kind);
    if (hart.deadline == 0 || hart.clock.now() >= peripherals.next_due()) {
        peripherals.advance(hart.clock.now());
        if (htif.has_request()) // its answer passes the caches by
            for (HartSlot &each : harts.slots)
                each.parking.forget();
        exit_code = board.power_off_code() ? board.power_off_code() : htif.serve();
        injector.serve();
        board.feed_uart();
        if (hart.core.waiting && hart.core.interrupt_raised()) {
            hart.core.waiting = false;
            slot.parking.note_lap();
        }
        harts.notice_interrupts(hart.clock.now());
    }
    measurement.region.note_pc(hart.core.pc);
    follow_measurement();
    if (hart.clock.now() >= handovers.next_due(hart))
        handovers.advance(hart, board, totals());
}

const char *Machine::ending(HartSlot &slot) {
    if (handovers.over())
        return "handed-over";
    if (replay.over())
        return "replayed";
    if (slot.hart.trap_row.length > longest_trap_row)
        return "trap-loop";
    if (panic_watch.finds_panic())
        return "panic";
    if (measurement.region.ends_run())
        return "roi.stop";
    if (harts.instructions() >= instruction_limit)
        return "limit.instructions";
    if (slot.hart.clock.now() >= cycle_limit)
        return "limit.seconds";
    if (slot.watchdog.finds_stuck(alarms) && harts.others_are_stuck())
        return htif.lacks_block ? "htif-block" : "limit.stuck";
    return nullptr;
}

u64 Machine::next_deadline(const HartSlot &slot) const {
    const Hart &hart = slot.hart;
    // The instruction limit cannot come sooner than this, so engines need to watch only the clock.
    const u64 full_speed = (instruction_limit - harts.instructions() - 1) / hart.pipeline.width;
    const u64 alarm = hart.timer_due().value_or(0);
    const u64 soonest = std::min(
        {hart.clock.now() + full_speed, cycle_limit, harts.turn_end(), slot.watchdog.next_look(),
         alarm > hart.clock.now() ? alarm : Harts::never, measurement.recorders.next_due(),
         peripherals.next_due(), handovers.next_due(hart), debugging.next_due(hart.clock.now())});
    return std::max(soonest, at_once);
}

Totals Machine::totals() const {
    Totals totals;
    totals.cycles = now();
    harts.report(totals);
    shared.report(totals.counters);
    peripherals.report(totals.counters);
    measurement.add_to(totals);
    report_plugins(totals.counters);
    return totals;
}

} // namespace teesim

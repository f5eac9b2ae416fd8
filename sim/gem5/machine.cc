#include "sim/gem5/machine.h"

#include "models/support/plugins.h"
#include "sim/common/folder.h"

namespace teesim {

namespace {

GuestMemory memory_of(const Settings &settings, Simulator &simulator) {
    const Range ram{settings.boot.ram_base, settings.boot.ram_size};
    return {ram, [&simulator](Range span, void *to) { simulator.read(span, to); },
            [&simulator](u64 address, u64 word) { simulator.write({address, sizeof word}, &word); },
            [&simulator, ram](u64 address) { return simulator.ram() + (address - ram.base); }};
}

} // namespace

Machine::Machine(Settings given, Simulator &simulator)
    : settings(std::move(given)), simulator(simulator), memory(memory_of(settings, simulator)),
      console(settings), board(settings, simulator, console,
                               [this](u64 code) {
                                   exit_code = code;
                                   end("exit");
                               }),
      replay(settings), measurement(
                            settings, [this] { return totals(); }, memory),
      checker(settings, memory_for_checker()), monitor_stores(settings.harts),
      htif(settings, memory, console), idle_watch(settings.limit.idle),
      instructions_left(settings.limit.instructions) {
    if (settings.rvas.enabled || settings.boot.injector)
        tags.emplace(memory.range, __builtin_ctzll(settings.cache.line));
    if (settings.mee.engine != "none")
        engine.emplace(settings, tags && settings.rvas.enabled ? &*tags : nullptr);
    for (unsigned id = 0; id < settings.harts; ++id) {
        const Hart &hart = harts.emplace_back(*this, id);
        measurement.activities.add_hart(hart.clock, hart.owners);
        checker.add_hart(checked_harts.emplace_back(hart));
    }
    latest = &harts[0];
    const ProtectionStack &first = harts[0].protection;
    const auto admits_dma = [&first](Range bytes, Access access) {
        return first.admits_dma(bytes, access);
    };
    if (settings.boot.injector)
        injector.emplace(settings, memory, first, admits_dma,
                         engine ? &engine->encryption : nullptr);
    checker.on_violation = [this] { end("violation"); };
    console.on_print = [this](char character) {
        measurement.region.note_character(character);
        // What our monitor prints is its log, which holds whatever the programs wrote.
        if (!settings.boot.enclaves || !latest->in_monitor())
            panic_watch.see(character);
        if (panic_watch.finds_panic())
            end("panic");
    };
}

// A mark commits while the stores before it may still be in the core, where no read finds them. So
// the bytes that the monitor has just stored to count as scrubbed.
GuestMemory Machine::memory_for_checker() {
    GuestMemory seen = memory;
    seen.copy_out = [this](Range span, void *to) {
        memory.copy_out(span, to);
        for (const std::deque<Range> &stores : monitor_stores)
            for (const Range store : stores)
                for (u64 at = store.base; store.overlaps(span) && store.holds(at); ++at)
                    if (span.holds(at))
                        static_cast<u8 *>(to)[at - span.base] = 0;
    };
    return seen;
}

void Machine::power_on() {
    load_files(settings, memory.range, simulator.ram());
    std::vector<ProtectionStack *> stacks;
    stacks.reserve(harts.size());
    for (Hart &hart : harts)
        stacks.push_back(&hart.protection);
    transfer_protection(".", Archive::Restore, stacks);
    if (SavedState::is_given())
        resume();
    else
        for (Hart &hart : harts)
            hart.power_on();
    choose_core();
    if (const u64 limit = settings.limit.seconds)
        simulator.after(std::min(excess(limit, now()), Board::never),
                        [this] { end("limit.seconds"); });
}

void Machine::resume() {
    SavedState state;
    state.transfer_with(Archive::Restore, measurement, checker, console, htif);
    cycles_before = state.cycle;
    for (Hart &hart : harts) {
        hart.resume(state.harts.at(hart.id));
        instructions_left -= instructions_left ? hart.instructions() : 0;
    }
    for (const auto &[address, value] : state.device_stores)
        board.write(address, value);
    ring();
}

void Machine::note_instruction(Hart &hart, bool in_machine_mode) {
    latest = &hart;
    if (--instructions_left == 0) // from 0, it never is
        end("limit.instructions");
    if (replay.wanted()) {
        hart.settle_clock();
        replay.retire(hart.pc, in_machine_mode, busy_cycles(hart.clock));
        if (replay.over())
            end("replayed");
    }
    measurement.region.note_pc(hart.pc);
    if (measurement.region.awaits_totals() || now() >= measurement.recorders.next_due())
        choose_core();
}

void Machine::note_store(const Hart &hart, Range bytes) {
    constexpr size_t most_in_flight = 1024; // more than any core's queue, with its wrong paths
    if (settings.checker) {
        // The checker skips a page that has never been touched, though a cache may hold its data.
        [[maybe_unused]] const volatile u8 touched = *memory.backing(bytes.base);
        std::deque<Range> &stores = monitor_stores[hart.id];
        if (hart.in_monitor())
            stores.push_back(bytes);
        if (stores.size() > most_in_flight)
            stores.pop_front();
    }
    if (const Range doorbell = injector ? injector->mailbox : htif.tohost;
        doorbell.size && doorbell.overlaps(bytes))
        ring();
}

// A store is translated long before it reaches a cache, so the doorbell is looked at for a while.
void Machine::ring() {
    constexpr u64 most_polls = 1000;
    if (!std::exchange(polls_left, most_polls))
        simulator.after(1, [this] { poll(); });
}

void Machine::poll() {
    constexpr u64 cycles_between = 8;
    if (injector)
        injector->serve();
    if (const std::optional<u64> code = htif.serve()) {
        exit_code = code;
        end("exit");
    } else if (htif.lacks_block) {
        end("htif-block");
    } else if (--polls_left) {
        simulator.after(cycles_between, [this] { poll(); });
    }
}

void Machine::note_sleep() {
    u64 busy = 0;
    for (Hart &hart : harts) {
        hart.settle_clock();
        busy += busy_cycles(hart.clock);
    }
    if (idle_watch.finds_idle(now(), busy, console.printed) && measurement.alarms.empty())
        end("limit.idle");
}

void Machine::note_mark(Hart &hart, const Mark &mark) {
    for (Hart &each : harts)
        each.settle_clock();
    measurement.note_mark(mark, hart.id, now(), now());
    if (mark.changes_domain()) {
        hart.enter_domain(mark.first);
        hart.announce({Event::Domain, mark.first});
    } else if (mark.kind == MARK_PHASE) {
        hart.announce({Event::Phase, mark.first, mark.second});
    }
    if (mark.from_monitor)
        checker.note_mark(hart.id, mark);
    if (mark.kind == MARK_PHASE || mark.kind == MARK_REGION)
        choose_core();
}

// The detailed core has one stretch. An enclave that has yet to run keeps it from ending.
void Machine::choose_core() {
    if (measurement.follow(now()))
        for (Hart &hart : harts)
            hart.begin_recording();
    if (measurement.region.ends_run())
        end("roi.stop");
    const auto any_enclave = [this](auto holds) {
        return std::ranges::any_of(measurement.attribution.enclaves,
                                   [&](const auto &each) { return holds(each.second.phase); });
    };
    const bool begun = any_enclave([](u64 phase) { return phase >= PHASE_RUN; });
    const bool over = !any_enclave([](u64 phase) { return phase <= PHASE_RUN; });
    const bool only_runs =
        settings.gem5.setup == Gem5SetupChoice::Fast && !measurement.region.wanted();
    const bool wanted = replay.wanted() || (only_runs ? begun && !over : measurement.is_open());
    if (std::exchange(wants_detail, wanted) != wanted)
        simulator.pause();
}

void Machine::note_switch() {
    for (Hart &hart : harts)
        hart.settle_clock();
    detailed = !detailed;
}

void Machine::end(const std::string &reason) {
    if (ending.empty()) {
        ending = reason;
        simulator.pause();
    }
}

Totals Machine::totals() {
    Totals totals;
    totals.cycles = now();
    for (Hart &hart : harts)
        hart.report(totals);
    if (engine)
        engine->encryption.report(totals.counters);
    measurement.add_to(totals);
    report_plugins(totals.counters);
    return totals;
}

void Machine::write_report() {
    const std::optional<u64> storage_bits = latest->protection.storage_bits();
    Members members = measurement.report(now());
    members.merge(checker.members());
    members.insert({
        {"ending", word(ending)},
        {"exit_code", exit_code ? json(*exit_code) : "null"},
        {"last_trap", counters(latest->last_trap)},
        {"replay", replay.report()},
        {"storage_bits", storage_bits ? json(*storage_bits) : "null"},
        {"encryption", counters(engine ? engine->encryption.sizes() : Counters{})},
        {"registers", counters({{"pc", latest->pc}})},
        {"pcs", array(harts, [](const Hart &hart) { return json(hart.pc); })},
    });
    (create("report.json") << object(members)).flush();
    if (!exit_code)
        dump_files(settings, memory.range, simulator.ram());
}

} // namespace teesim

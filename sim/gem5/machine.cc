#include "sim/gem5/machine.h"

#include "arch/riscv/faults.hh"
#include "arch/riscv/regs/int.hh"
#include "sim/sim_exit.hh"

#include "models/support/plugins.h"
#include "sim/common/folder.h"

namespace teesim {

using u128 = unsigned __int128;

Machine::Machine(Settings given)
    : settings(std::move(given)), ram{settings.boot.ram_base, settings.boot.ram_size},
      period(settings.boot.period), console(settings), engines_dram(settings), replay(settings),
      measurement(
          settings, [this] { return totals(); }, memory()),
      htif(settings, memory(), console),
      times_setup(settings.gem5.setup == Gem5SetupChoice::Detailed),
      frequency(settings.core.frequency), timer_frequency(settings.timer.frequency),
      instructions_left(settings.limit.instructions) {
    if (settings.rvas.enabled)
        tags.emplace(ram, __builtin_ctzll(settings.cache.line));
    if (settings.mee.engine != "none")
        encryption.emplace(settings, engines_dram, false).tags = tags ? &*tags : nullptr;
    for (unsigned id = 0; id < settings.harts; ++id) {
        const Hart &hart = harts.emplace_back(*this, id);
        measurement.activities.add_hart(hart.clock, hart.owners);
    }
    latest = &harts[0];
    console.on_print = [this](char character) { measurement.region.note_character(character); };
}

u64 Machine::timer() const { return timer_offset + u128{now()} * timer_frequency / frequency; }

void Machine::set_timer(u64 time) { timer_offset += time - timer(); }

u64 Machine::cycle_of_timer(u64 time) const {
    if (time <= timer())
        return now();
    const u128 ticks = u128{time - timer()} + (timer() - timer_offset);
    return std::min<u128>((ticks * frequency + timer_frequency - 1) / timer_frequency, never);
}

u8 *Machine::bytes() const { return system->getPhysMem().getBackingStore().at(0).pmem; }

GuestMemory Machine::memory() {
    return {ram,
            [this](Range span, void *to) { system->physProxy.readBlob(span.base, to, span.size); },
            [this](u64 address, u64 word) { system->physProxy.write(address, word); }};
}

void Machine::power_on() {
    load_files(settings, ram, bytes());
    for (Hart &hart : harts) {
        gem5::ThreadContext *thread = hart.thread();
        gem5::RiscvISA::Reset().invoke(thread);
        thread->pcState(settings.boot.entry);
        thread->setReg(gem5::RiscvISA::int_reg::A0, gem5::RegVal{hart.id});
        thread->setReg(gem5::RiscvISA::int_reg::A1, settings.boot.device_tree);
        thread->setReg(gem5::RiscvISA::int_reg::A2, settings.boot.next_stage);
        thread->activate();
    }
    choose_core();
    if (const u64 limit = settings.limit.seconds)
        system->schedule(
            new gem5::EventFunctionWrapper([this] { end("limit.seconds"); }, "limit", true),
            std::min(limit, never) * period);
}

void Machine::note_instruction(Hart &hart, u64 pc, bool in_machine_mode) {
    latest = &hart;
    if (--instructions_left == 0) // from 0, it never is
        end("limit.instructions");
    if (replay.wanted()) {
        hart.settle_clock();
        replay.retire(pc, in_machine_mode, busy_cycles(hart.clock));
        if (replay.over())
            end("replayed");
    }
    measurement.region.note_pc(pc);
    if (measurement.region.awaits_totals() || now() >= measurement.recorders.next_due())
        choose_core();
}

// A store is translated long before it reaches a cache, so tohost is looked at for a while.
void Machine::note_store(Range bytes) {
    constexpr u64 most_polls = 1000;
    if (!htif.tohost.size || !htif.tohost.overlaps(bytes))
        return;
    polls_left = most_polls;
    system->reschedule(next_poll, gem5::curTick() + period, true);
}

void Machine::poll_htif() {
    constexpr u64 cycles_between = 8;
    if (const std::optional<u64> code = htif.serve()) {
        exit_code = code;
        end("exit");
    } else if (htif.lacks_block) {
        end("htif-block");
    } else if (--polls_left) {
        system->schedule(next_poll, gem5::curTick() + cycles_between * period);
    }
}

void Machine::note_mark(Hart &hart, i32 kind) {
    const Mark mark{kind, hart.thread()->getReg(gem5::RiscvISA::int_reg::A0),
                    hart.thread()->getReg(gem5::RiscvISA::int_reg::A1),
                    hart.context(Access::Fetch).privilege == Privilege::Machine};
    for (Hart &each : harts)
        each.settle_clock();
    measurement.note_mark(mark, hart.id, now(), now());
    if (mark.changes_domain()) {
        hart.enter_domain(mark.first);
        hart.announce({Event::Domain, mark.first});
    } else if (kind == MARK_PHASE) {
        hart.announce({Event::Phase, mark.first, mark.second});
    }
    if (kind == MARK_PHASE || kind == MARK_REGION)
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
    const bool only_runs = !times_setup && !measurement.region.wanted();
    const bool wanted = replay.wanted() || (only_runs ? begun && !over : measurement.is_open());
    if (std::exchange(wants_detail, wanted) != wanted)
        gem5::exitSimLoop("another core is wanted");
}

void Machine::note_switch() {
    for (Hart &hart : harts)
        hart.settle_clock();
    detailed = !detailed;
}

void Machine::end(const std::string &reason) {
    if (ending.empty()) {
        ending = reason;
        gem5::exitSimLoop(reason);
    }
}

Totals Machine::totals() {
    Totals totals;
    totals.cycles = now();
    for (Hart &hart : harts)
        hart.report(totals);
    if (encryption)
        encryption->report(totals.counters);
    measurement.add_to(totals);
    report_plugins(totals.counters);
    return totals;
}

void Machine::write_report() {
    const std::optional<u64> storage_bits = latest->protection.storage_bits();
    Members members = measurement.report(now());
    members.insert({
        {"ending", word(ending)},
        {"exit_code", exit_code ? json(*exit_code) : "null"},
        {"last_trap", counters(latest->last_trap)},
        {"replay", replay.report()},
        {"storage_bits", storage_bits ? json(*storage_bits) : "null"},
        {"encryption", counters(encryption ? encryption->sizes() : Counters{})},
        {"registers", counters({{"pc", latest->pc}})},
        {"pcs", array(harts, [](const Hart &hart) { return json(hart.pc); })},
    });
    (create("report.json") << object(members)).flush();
    if (!exit_code)
        dump_files(settings, ram, bytes());
}

} // namespace teesim

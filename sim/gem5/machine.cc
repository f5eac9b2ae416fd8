#include "sim/gem5/machine.h"

#include "arch/riscv/faults.hh"
#include "arch/riscv/regs/int.hh"
#include "sim/sim_exit.hh"

#include "models/support/plugins.h"
#include "sim/common/folder.h"
#include "sim/common/measured.h"

namespace teesim {

using u128 = unsigned __int128;

Machine::Machine(Settings given)
    : settings(std::move(given)), ram{settings.boot.ram_base, settings.boot.ram_size},
      period(settings.boot.period), console(settings), engines_dram(settings),
      attribution(settings.harts), region(settings),
      times_setup(settings.gem5.setup == Gem5SetupChoice::Detailed),
      frequency(settings.core.frequency), timer_frequency(settings.timer.frequency),
      instructions_left(settings.limit.instructions) {
    if (settings.rvas.enabled)
        tags.emplace(ram, __builtin_ctzll(settings.cache.line));
    if (settings.mee.engine != "none")
        encryption.emplace(settings, engines_dram, false).tags = tags ? &*tags : nullptr;
    for (unsigned id = 0; id < settings.harts; ++id) {
        const Hart &hart = harts.emplace_back(*this, id);
        activities.add_hart(hart.clock, hart.owners);
    }
    latest = &harts[0];
}

u64 Machine::timer() const { return u128{now()} * timer_frequency / frequency; }

u64 Machine::cycle_of_timer(u64 time) const {
    return std::min<u128>((u128{time} * frequency + timer_frequency - 1) / timer_frequency, never);
}

u8 *Machine::bytes() const { return system->getPhysMem().getBackingStore().at(0).pmem; }

void Machine::power_on() {
    load_files(settings, ram, bytes());
    for (Hart &hart : harts) {
        gem5::ThreadContext *thread = hart.thread();
        gem5::RiscvISA::Reset().invoke(thread);
        thread->setReg(gem5::RiscvISA::int_reg::A0, gem5::RegVal{hart.id});
        thread->setReg(gem5::RiscvISA::int_reg::A1, settings.boot.device_tree);
        thread->setReg(gem5::RiscvISA::int_reg::A2, settings.boot.next_stage);
        thread->activate();
    }
    if (const u64 limit = settings.limit.seconds)
        system->schedule(
            new gem5::EventFunctionWrapper([this] { end("limit.seconds"); }, "limit", true),
            std::min(limit, never) * period);
}

void Machine::note_instruction(Hart &hart, u64 pc) {
    latest = &hart;
    if (--instructions_left == 0) // from 0, it never is
        end("limit.instructions");
    region.note_pc(pc);
    if (region.awaits_totals())
        choose_core();
}

void Machine::note_mark(Hart &hart, i32 kind) {
    const u64 first = hart.thread()->getReg(gem5::RiscvISA::int_reg::A0);
    const u64 second = hart.thread()->getReg(gem5::RiscvISA::int_reg::A1);
    for (Hart &each : harts)
        each.settle_clock();
    if (kind == MARK_PHASE) {
        attribution.begin_phase(hart.id, now(), first, second, now(), [this] { return totals(); });
    } else if (kind == MARK_DOMAIN) {
        attribution.switch_domain(hart.id, now(), first, now());
        activities.account(hart.id);
        hart.enter_domain(first);
    } else if (kind == MARK_REGION) {
        region.note_mark(first != 0);
        activities.note_region(first != 0, now());
    } else if (kind == MARK_ACTIVITY) {
        activities.note_activity(hart.id, first);
    } else if (kind == MARK_CHORE) {
        attribution.note_chore(hart.id, now(), first, second != 0, now());
    } else if (kind == MARK_OWNER) {
        ownership_changes += hart.context(Access::Fetch).privilege == Privilege::Machine;
    }
    if (kind == MARK_PHASE || kind == MARK_REGION)
        choose_core();
}

// The detailed core has one stretch. An enclave that has yet to run keeps it from ending.
void Machine::choose_core() {
    if (region.awaits_totals())
        region.note_totals(totals());
    const auto any_enclave = [this](auto holds) {
        return std::ranges::any_of(attribution.enclaves,
                                   [&](const auto &each) { return holds(each.second.phase); });
    };
    const bool begun = any_enclave([](u64 phase) { return phase >= PHASE_RUN; });
    const bool over = !any_enclave([](u64 phase) { return phase <= PHASE_RUN; });
    const bool wanted = region.wanted() ? region.open()
                        : times_setup   ? attribution.any_alive()
                                        : begun && !over;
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
    attribution.report(totals);
    report_plugins(totals.counters);
    totals.counters["memory.ownership_changes"] = ownership_changes;
    return totals;
}

void Machine::write_report() {
    const std::optional<u64> storage_bits = latest->protection.storage_bits();
    Members members = measured(totals(), attribution, activities, region);
    members.insert({
        {"ending", word(ending)},
        {"exit_code", exit_code ? json(*exit_code) : "null"},
        {"last_trap", counters(latest->last_trap)},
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

// The part of Machine that follows instructions, traps and marks, and reports on them.
#include "sim/rtl/machine.h"

namespace teesim {

namespace {

constexpr u64 machine_mode = 3;

bool is_mark(u32 bits) { return (bits & 0xfffff) == 0x02013; } // slti x0, x0
bool is_tlb_fence(u32 bits) { return (bits & 0xfe007fff) == 0x12000073; }

} // namespace

void Machine::retire(const Retired &retired, const FromCore &from) {
    if (retired.pc == pc && !trap_row && !(spin && spin->pc == pc))
        spin = {pc, from.privilege, clock.now()};
    else if (spin && spin->pc != retired.pc && spin->privilege >= from.privilege)
        spin.reset();
    const bool changes_half = static_cast<i64>(retired.pc ^ pc) < 0;
    pc = retired.pc;
    if (std::exchange(privilege, from.privilege) != from.privilege || changes_half)
        update_owner();

    // On Spike, a pc is reached before its instruction runs.
    measurement.region.note_pc(pc);
    measurement.follow(clock.now());
    replay.retire(pc, privilege == machine_mode, busy_cycles(clock));
    ++instructions;
    trap_row = quiet_cycles = 0;
    tlb_fences += is_tlb_fence(retired.instruction);
    if (is_mark(retired.instruction))
        marks.push_back({{static_cast<i32>(retired.instruction >> 20), retired.a0, retired.a1,
                          privilege == machine_mode},
                         from.awaited});
}

void Machine::take_trap(const FromCore &from) {
    constexpr u64 machine_software_interrupt = u64{1} << 63 | 3;
    constexpr u64 misaligned_load = 4, misaligned_store = 6;
    replay.trap(from.cause);
    if (trap_row++ == 0)
        first_trap = {{"cause", from.cause}, {"value", from.trap_value}, {"pc", from.trap_pc}};
    else
        pc = from.trap_pc;
    ++(static_cast<i64>(from.cause) < 0 ? interrupts : exceptions);
    ipis += from.cause == machine_software_interrupt;
    misaligned += from.cause == misaligned_load || from.cause == misaligned_store;
}

// A mark does not read its operands, so it may retire before a divide or a load has written them.
void Machine::settle_marks(const FromCore &from) {
    for (PendingMark &mark : marks) {
        const u64 come = mark.awaited & ~from.awaited;
        mark.first = come & 1 ? from.retired[0].a0 : mark.first;
        mark.second = come & 2 ? from.retired[0].a1 : mark.second;
        mark.awaited &= from.awaited;
    }
    for (; !marks.empty() && !marks.front().awaited; marks.pop_front())
        note_mark(marks.front());
}

void Machine::note_mark(const Mark &mark) {
    measurement.note_mark(mark, 0, clock.now(), clock.now());
    if (mark.changes_domain()) {
        owners.domain = mark.first;
        update_owner();
    }
}

void Machine::update_owner() {
    owners.update(clock, {static_cast<Privilege>(privilege)}, privilege == machine_mode, pc);
}

Totals Machine::totals() const {
    Totals totals;
    totals.cycles = clock.now();
    totals.instructions = instructions;
    totals.counters = {{"traps.exceptions", exceptions},
                       {"traps.interrupts", interrupts},
                       {"traps.ipis", ipis},
                       {"traps.misaligned", misaligned},
                       {"tlb.fences", tlb_fences}};
    for (const auto &[name, count] : event_names)
        totals.counters[name] = events.*count;
    owners.report(clock, totals.owners);
    board.dram.report(totals.counters);
    measurement.add_to(totals);
    return totals;
}

Members Machine::report(const std::string &ending) {
    Members members = measurement.report(clock.now());
    members.insert({
        {"ending", word(ending)},
        {"exit_code", board.exit_code ? json(*board.exit_code) : "null"},
        {"last_trap", counters(first_trap)},
        {"replay", replay.report()},
        {"storage_bits", "null"},
        {"encryption", "{}"},
        {"registers", counters({{"pc", pc}})},
        {"pcs", row({pc})},
    });
    return members;
}

} // namespace teesim

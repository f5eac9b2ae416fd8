#include "sim/gem5/hart.h"

#include <numeric>

#include "arch/riscv/insts/mem.hh"

#include "sim/gem5/machine.h"

namespace teesim {

namespace riscv = gem5::RiscvISA;

Hart::Hart(Machine &machine, unsigned id)
    : machine(machine), id(id),
      protection(machine.settings, machine.tags ? &*machine.tags : nullptr,
                 [&machine](Range line) {
                     machine.system->physProxy.memsetBlob(line.base, 0, line.size);
                 }),
      mmu(
          machine.settings, protection, walk_clock,
          [this](Range slot) {
              delay.reads.push_back(slot.base);
              return 0;
          },
          [this](u64 address) { return read_word(address); }),
      pmp_registers(machine.settings) {
    // gem5's own PMP has only 16 entries, and departs from the specification.
    if (!protection.has_pmp_csrs())
        for (const u16 number : pmp_registers.csrs())
            csrs[number] = &pmp_registers;
    protection.install_csrs([this](u16 number, const ProtectionStack::Layer &layer) {
        return (Pmp::has_csr(number) || !riscv::CSRData.contains(number)) &&
               csrs.emplace(number, &layer.mechanism).second;
    });
}

void Hart::write_csr(u16 number, u64 value) {
    csrs.at(number)->write_csr(number, value);
    pmp_stale |= ProtectionStack::changes_pmp(number);
}

gem5::ThreadContext *Hart::thread() const { return machine.system->threads[id]; }

// It sees what the caches hold, and takes no time.
std::optional<u64> Hart::read_word(u64 address) const {
    if (!machine.ram.holds(address))
        return std::nullopt;
    return machine.system->physProxy.read<u64>(address);
}

Context Hart::context(Access access) const {
    const riscv::STATUS status = isa->miscRegFile[riscv::MISCREG_STATUS];
    const bool borrowed = access != Access::Fetch && status.mprv;
    const u64 mode = borrowed ? u64{status.mpp} : isa->miscRegFile[riscv::MISCREG_PRV];
    if (mode == riscv::PRV_M)
        return {};
    return {.privilege = static_cast<Privilege>(mode),
            .satp = isa->miscRegFile[riscv::MISCREG_SATP],
            .sum = status.sum != 0,
            .mxr = status.mxr != 0};
}

Translation Hart::look_up(const Context &context, Range bytes, Access access) {
    if (std::exchange(pmp_stale, false))
        protection.program_pmp(pmp_registers.entries());
    protection.set_sum(riscv::STATUS(isa->miscRegFile[riscv::MISCREG_STATUS]).sum != 0);
    const u64 before = walk_clock.now();
    delay.reads.clear();
    const Translation found = mmu.translate(context, bytes, access);
    delay.cycles = walk_clock.now() - before;
    return found;
}

Translation Hart::translate(Range bytes, Access access, bool speculates) {
    const Context now = context(access);
    const Translation found = look_up(now, bytes, access);
    if (speculates && protection.retags(access))
        return found;
    return protection.authenticate(found, now.privilege, bytes, access);
}

// The store has yet to leave the core, so its bytes land on the cleared line.
void Hart::retag_for(const gem5::StaticInst &store) {
    if (const auto *plain = dynamic_cast<const riscv::MemInst *>(&store))
        translate({thread()->getReg(store.srcRegIdx(0)) + plain->offset, 1}, Access::Store, false);
}

void Hart::retire(const gem5::StaticInst &instruction, u64 its_pc, bool speculates) {
    constexpr u32 slti_of_zero = 0x2013, sret = 0x10200073, mret = 0x30200073, wfi = 0x10500073;
    if (instruction.isMicroop() && !instruction.isLastMicroop())
        return;
    const u32 bits = static_cast<const riscv::RiscvStaticInst &>(instruction).machInst.instBits;
    const u64 mode = isa->miscRegFile[riscv::MISCREG_PRV];
    const bool crossed =
        std::exchange(privilege, mode) != mode || static_cast<i64>(pc ^ its_pc) < 0;
    pc = its_pc;
    // A return has changed the mode by now, and is still the code that it leaves.
    const bool returns = bits == mret || bits == sret;
    if (returns)
        charge_profile();
    if (crossed || asleep || bits == wfi) {
        settle_clock();
        if (const bool sleeps = bits == wfi; std::exchange(asleep, sleeps) != sleeps)
            announce({asleep ? Event::Sleep : Event::Wake});
        enter_domain(owners.domain);
    }
    if (returns)
        announce({Event::Return});
    else
        charge_profile();
    if (speculates && instruction.isStore() && protection.retags(Access::Store))
        retag_for(instruction);
    machine.note_instruction(*this, pc, mode == riscv::PRV_M || bits == mret);
    if (const i32 kind = bits >> 20; (bits & low_bits(20)) == slti_of_zero && kind >= MARK_PHASE)
        machine.note_mark(*this, kind);
}

// The time since the instruction before is this one's.
void Hart::charge_profile() {
    Recorders &recorders = machine.measurement.recorders;
    if (!recorders.on || !recorders.profile)
        return;
    settle_clock();
    Profile::Cost &cost = recorders.profile->at(owners, pc);
    cost.cycles += busy_cycles(clock) - std::exchange(profiled, busy_cycles(clock));
    ++cost.instructions;
}

void Hart::announce(Event event) const {
    machine.measurement.recorders.note({id, machine.now(), pc, event});
}

void Hart::begin_recording() {
    settle_clock();
    profiled = busy_cycles(clock);
    announce({Event::Domain, owners.domain});
    if (asleep)
        announce({Event::Sleep});
}

void Hart::enter_domain(u64 domain) {
    const Context now = context(Access::Fetch);
    owners.domain = domain;
    owners.update(clock, now, now.privilege == Privilege::Machine, pc);
}

void Hart::note_trap(u64 cause, u64 its_pc, u64 value) {
    // More than it takes to climb through every handler from user to machine mode.
    constexpr u64 longest_row = 16, machine_software_interrupt = u64{1} << 63 | 3;
    ++(static_cast<i64>(cause) < 0 ? interrupts : exceptions);
    ipis += cause == machine_software_interrupt;
    protection.note_trap(cause);
    machine.replay.trap(cause);
    settle_clock();
    if (std::exchange(asleep, false))
        announce({Event::Wake});
    machine.measurement.recorders.note({id, machine.now(), its_pc, {Event::Trap, cause, value}});
    if (const u64 count = instructions(); std::exchange(instructions_at_trap, count) != count)
        traps_in_row = 0;
    if (traps_in_row++ == 0)
        last_trap = {{"cause", cause}, {"value", value}, {"pc", its_pc}};
    if (traps_in_row > longest_row) {
        pc = its_pc;
        machine.end("trap-loop");
    }
}

void Hart::settle_clock() {
    const u64 passed = machine.now() - clock.now();
    if (asleep)
        return clock.stall(Stall::Idle, passed);
    clock.tick(passed);
    on_fast_core += machine.detailed ? 0 : passed;
}

u64 Hart::instructions() const {
    return std::transform_reduce(cores.begin(), cores.end(), u64{0}, std::plus(),
                                 [](const gem5::BaseCPU *core) { return core->totalInsts(); });
}

void Hart::report(Totals &totals) {
    settle_clock();
    totals.instructions += instructions();
    totals.breakdown["idle"] += clock.lost_to(Stall::Idle);
    totals.breakdown["fast_core"] += on_fast_core;
    totals.breakdown["detailed_core"] += busy_cycles(clock) - on_fast_core;
    owners.report(clock, totals.owners);
    totals.counters["traps.exceptions"] += exceptions;
    totals.counters["traps.interrupts"] += interrupts;
    totals.counters["traps.ipis"] += ipis;
    mmu.report(totals.counters);
    protection.report(totals.counters);
}

} // namespace teesim

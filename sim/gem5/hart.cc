#include "sim/gem5/hart.h"

#include "sim/gem5/machine.h"

namespace teesim {

namespace {

constexpr unsigned a0 = 10, a1 = 11, a2 = 12;
constexpr unsigned mpp_shift = 11; // these are of mstatus
constexpr u64 mprv = 1 << 17, sum = 1 << 18, mxr = 1 << 19, tvm = 1 << 20;
constexpr u16 mepc = 0x341, mip = 0x344;

// Whose values another back end's hart hands over. The rest are the models', views of these, or
// counters.
std::vector<u16> saved_csrs() {
    // The addresses come first, since a configuration may lock them.
    std::vector<u16> numbers;
    for (u16 number = Pmp::first_address_csr + Pmp::most_entries; number > Pmp::first_config_csr;)
        numbers.push_back(--number);
    // fflags and frm; supervisor mode's; machine mode's
    numbers.insert(numbers.end(),
                   {0x001, 0x002, 0x105, 0x106, 0x10a, 0x140, 0x141, 0x142, 0x143, 0x180, 0x300,
                    0x302, 0x303, 0x304, 0x305, 0x306, 0x340, mepc,  0x342, 0x343, mip});
    return numbers;
}

} // namespace

Hart::Hart(Machine &machine, unsigned id)
    : machine(machine), id(id), thread(machine.simulator.thread(id)),
      protection(machine.settings, machine.tags ? &*machine.tags : nullptr,
                 [&machine](Range line) {
                     machine.simulator.write(line, std::vector<u8>(line.size).data());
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
        return (Pmp::has_csr(number) || !thread.has_csr(number)) &&
               csrs.emplace(number, &layer.mechanism).second;
    });
    if (!protection.has_tweaks() || !machine.settings.rvas.tweak_entries)
        return;
    // gem5's caches write the dirty lines back while the core goes on.
    const auto flush = [this](const std::function<bool(Line)> &chosen, u64 now) {
        thread.evict([&](u64 address) { return chosen(address >> protection.tags->line_shift); });
        return now;
    };
    tweak_cache.emplace(machine.settings, *protection.tags, flush);
}

void Hart::power_on() {
    const auto &boot = machine.settings.boot;
    Thread::Start start{boot.entry};
    start.registers[a0] = id;
    start.registers[a1] = boot.device_tree;
    start.registers[a2] = boot.next_stage;
    thread.start(start);
}

void Hart::resume(const SavedState::Hart &saved) {
    const Counters &named = saved.registers;
    Thread::Start start{pc = named.at("pc"), static_cast<Privilege>(named.at("privilege"))};
    for (unsigned index = 0; index < start.registers.size(); ++index)
        start.registers[index] = named.at((index < 32 ? "x" : "f") + std::to_string(index % 32));
    for (const u16 number : saved_csrs())
        if (const auto found = named.find("csr" + std::to_string(number)); found != named.end())
            start.csrs.emplace_back(number, found->second);
    thread.start(start);
    instructions_before = saved.instructions;
    clock.stall(Stall::Idle, machine.now());
    enter_domain(saved.domain);
}

void Hart::write_csr(u16 number, u64 value) {
    csrs.at(number)->write_csr(number, value);
    pmp_stale |= ProtectionStack::changes_pmp(number);
}

// gem5 itself would take only Sv39, and always has ASIDs.
u64 Hart::legal_satp(u64 written) const {
    constexpr u64 asid = low_bits(16) << 44;
    const Settings &settings = machine.settings;
    const bool has_mode =
        mode_of(written) >= 8 && top_shift_of(written) + level_bits <= settings.mmu.address_bits;
    if (mode_of(written) && !has_mode)
        return thread.mode().satp;
    return settings.tlb.asids ? written : written & ~asid;
}

std::optional<u64> Hart::read_word(u64 address) const {
    if (!machine.memory.range.holds(address))
        return std::nullopt;
    return machine.memory.read<u64>(address);
}

Context Hart::context(Access access) const {
    const auto [own, status, satp] = thread.mode();
    const bool borrowed = own == Privilege::Machine && access != Access::Fetch && status & mprv;
    const Privilege mode = borrowed ? static_cast<Privilege>(status >> mpp_shift & 3) : own;
    if (mode == Privilege::Machine)
        return {};
    return {
        .privilege = mode, .satp = satp, .sum = (status & sum) != 0, .mxr = (status & mxr) != 0};
}

void Hart::settle_pmp() {
    if (std::exchange(pmp_stale, false))
        protection.program_pmp(pmp_registers.entries());
}

Translation Hart::look_up(const Context &context, Range bytes, Access access) {
    settle_pmp();
    protection.set_sum(thread.mode().mstatus & sum);
    const u64 before = walk_clock.now();
    delay.reads.clear();
    const Translation found = mmu.translate(context, bytes, access);
    delay.cycles = walk_clock.now() - before;
    return found;
}

Translation Hart::translate(Range bytes, Access access, Origin origin, bool speculates) {
    const Context now = context(access);
    Translation found = look_up(now, bytes, access);
    if (!speculates || !protection.retags(access))
        found = protection.authenticate(found, now.privilege, bytes, access);
    if (found.fault != Fault::None)
        return found;
    const bool in_ram = machine.memory.range.holds(found.address);
    if (!in_ram && (access == Access::Fetch || !Board::has(found.address)))
        return {Fault::Access};
    if (machine.checker.active() && !in_monitor())
        witness(now, bytes, access, origin, found.address);
    if (access == Access::Store && in_ram)
        machine.note_store(*this, {found.address, bytes.size});
    return found;
}

void Hart::witness(const Context &context, Range bytes, Access access, Origin origin,
                   u64 physical) {
    const bool fetch = access == Access::Fetch;
    if (auto found =
            machine.checker.trespass_of(id, context, access, bytes.base, {physical, bytes.size}))
        suspects.add(fetch ? bytes : Range{origin.pc, 1}, fetch ? 0 : origin.number, *found);
}

// The store has yet to leave the core, so its bytes land on the cleared line.
void Hart::note_committed_store(u64 address) { translate({address, 1}, Access::Store, {}, false); }

void Hart::note_commit(Origin origin) {
    if (suspects.empty())
        return;
    if (std::optional<Violation> found = suspects.note_commit(origin)) {
        pc = origin.pc;
        machine.checker.report(id, std::move(found));
    }
}

void Hart::note_privilege(Privilege before) {
    if (!machine.checker.active() || in_monitor() == (before == Privilege::Machine))
        return;
    if (in_monitor())
        return machine.checker.note_trap(id);
    pc = thread.read_csr(mepc);
    settle_pmp(); // the checker asks what it would allow now
    machine.checker.note_return(id);
}

void Hart::note_fill(u64 address) {
    if (tweak_cache && machine.memory.range.holds(address))
        tweak_cache->admit(address >> protection.tags->line_shift, machine.now());
}

bool Hart::fence(unsigned address_register, unsigned asid_register) {
    const Thread::Mode mode = thread.mode();
    if (mode.privilege == Privilege::User ||
        (mode.privilege == Privilege::Supervisor && mode.mstatus & tvm))
        return false;
    Fence fence;
    if (address_register)
        fence.address = thread.read_register(address_register);
    if (asid_register)
        fence.asid = thread.read_register(asid_register);
    mmu.fence(fence);
    return true;
}

void Hart::retire(u32 bits, u64 its_pc) {
    constexpr u32 slti_of_zero = 0x2013, wfi = 0x10500073;
    const Privilege mode = thread.mode().privilege;
    const bool crossed =
        std::exchange(privilege, mode) != mode || static_cast<i64>(pc ^ its_pc) < 0;
    pc = its_pc;
    // A return may have changed the mode by now, and is still the code that it leaves.
    const bool returns = bits == mret_bits || bits == sret_bits;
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
    machine.note_instruction(*this, mode == Privilege::Machine || bits == mret_bits);
    if (bits == wfi)
        machine.note_sleep();
    if (const i32 kind = bits >> 20; (bits & low_bits(20)) == slti_of_zero && kind >= MARK_PHASE)
        machine.note_mark(*this, {kind, thread.read_register(a0), thread.read_register(a1),
                                  mode == Privilege::Machine, thread.read_register(a2), pc});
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
    constexpr u64 misaligned_load = 4, misaligned_store = 6;
    const bool is_interrupt = static_cast<i64>(cause) < 0;
    if (!is_interrupt) // the instruction was fetched, though it does not retire
        note_commit({its_pc});
    suspects.clear();
    ++(is_interrupt ? interrupts : exceptions);
    ipis += cause == machine_software_interrupt;
    misaligned += cause == misaligned_load || cause == misaligned_store;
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
    totals.counters["traps.misaligned"] += misaligned;
    if (tweak_cache)
        tweak_cache->report(totals.counters);
    mmu.report(totals.counters);
    protection.report(totals.counters);
}

} // namespace teesim

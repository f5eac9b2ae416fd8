// The models of one hart. Its fast core and its detailed one share them, so a switch between the
// two leaves the TLBs, their verdicts and every CSR of ours as they are.
#pragma once

#include "arch/riscv/isa.hh"
#include "cpu/base.hh"

#include "models/mmu/mmu.h"
#include "models/protection/pmp_registers.h"
#include "sim/common/recorders.h"

namespace teesim {

class Machine;
class Refills;

class Hart {
public:
    Hart(Machine &machine, unsigned id);

    // What a translation has yet to take: reads of these addresses in turn, and then cycles.
    struct Delay {
        std::vector<u64> reads;
        u64 cycles = 0;
    };

    gem5::ThreadContext *thread() const;
    Context context(Access access) const;
    // On a core that `speculates`, what cannot be undone waits for retire().
    Translation translate(Range bytes, Access access, bool speculates);
    void retire(const gem5::StaticInst &instruction, u64 pc, bool speculates);
    void note_trap(u64 cause, u64 pc, u64 value);
    void write_csr(u16 number, u64 value);
    void enter_domain(u64 domain);
    void announce(Event event) const;
    void begin_recording();

    void settle_clock();
    u64 instructions() const;
    void report(Totals &totals);

    Machine &machine;
    const unsigned id;
    std::vector<gem5::BaseCPU *> cores;
    const gem5::RiscvISA::ISA *isa = nullptr; // of the core that runs
    Refills *refills = nullptr;
    std::map<u16, Mechanism *> csrs;
    Delay delay; // of the latest translation
    Clock clock, walk_clock;
    ProtectionStack protection;
    Mmu mmu;
    OwnerAccount owners;
    u64 pc = 0; // of the latest instruction
    Counters last_trap{{"cause", 0}, {"value", 0}, {"pc", 0}};

private:
    std::optional<u64> read_word(u64 address) const;
    Translation look_up(const Context &context, Range bytes, Access access);
    void charge_profile();
    void retag_for(const gem5::StaticInst &store);

    PmpRegisters pmp_registers;
    bool pmp_stale = true;
    bool asleep = false;
    u64 privilege = 0, on_fast_core = 0, traps_in_row = 0, instructions_at_trap = 0;
    u64 profiled = 0; // busy cycles
    u64 exceptions = 0, interrupts = 0, ipis = 0;
};

} // namespace teesim

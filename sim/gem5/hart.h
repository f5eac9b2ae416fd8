// The models of one hart. Its fast core and its detailed one share them, so a switch between the
// two leaves the TLBs, their verdicts and every CSR of ours as they are.
#pragma once

#include "models/memory/tweak_cache.h"
#include "models/protection/pmp_registers.h"
#include "sim/common/recorders.h"
#include "sim/common/saved_machine.h"
#include "sim/gem5/simulator.h"
#include "sim/gem5/suspects.h"

namespace teesim {

class Machine;

class Hart {
public:
    // What a translation has yet to take: reads of these addresses in turn, and then cycles.
    struct Delay {
        std::vector<u64> reads;
        u64 cycles = 0;
    };

    Hart(Machine &machine, unsigned id);

    void power_on();
    void resume(const SavedState::Hart &saved);

    // What its cores call.

    // On a core that `speculates`, what cannot be undone waits for note_committed_store().
    Translation translate(Range bytes, Access access, Origin origin, bool speculates);
    void note_committed_store(u64 address);
    void note_commit(Origin origin); // of each micro-operation
    void retire(u32 bits, u64 pc);   // of a whole instruction
    void note_privilege(Privilege before);
    void note_trap(u64 cause, u64 pc, u64 value);
    void note_fill(u64 address); // of a first-level cache
    // Fails if the instruction is illegal in this mode.
    bool fence(unsigned address_register, unsigned asid_register);
    void write_csr(u16 number, u64 value); // of those in `csrs`
    u64 legal_satp(u64 written) const;

    // What the machine calls.

    Context context(Access access) const;
    bool in_monitor() const { return thread.mode().privilege == Privilege::Machine; }
    void enter_domain(u64 domain);
    void announce(Event event) const;
    void begin_recording();
    void settle_clock();
    u64 instructions() const { return instructions_before + thread.instructions(); }
    void report(Totals &totals);

    Machine &machine;
    const unsigned id;
    Thread &thread;
    std::map<u16, Mechanism *> csrs; // that the models have
    Delay delay;                     // of the latest translation
    Clock clock, walk_clock;
    ProtectionStack protection;
    Mmu mmu;
    OwnerAccount owners;
    u64 pc = 0; // of the latest instruction
    Counters last_trap{{"cause", 0}, {"value", 0}, {"pc", 0}};

private:
    std::optional<u64> read_word(u64 address) const;
    void settle_pmp();
    Translation look_up(const Context &context, Range bytes, Access access);
    void witness(const Context &context, Range bytes, Access access, Origin origin, u64 physical);
    void charge_profile();

    PmpRegisters pmp_registers;
    std::optional<TweakCache> tweak_cache;
    Suspects suspects;
    bool pmp_stale = true, asleep = false;
    Privilege privilege = Privilege::User; // at the latest instruction
    u64 instructions_before = 0;           // on another back end
    u64 on_fast_core = 0, traps_in_row = 0, instructions_at_trap = 0;
    u64 profiled = 0; // busy cycles
    u64 exceptions = 0, interrupts = 0, ipis = 0, misaligned = 0;
};

// As the isolation checker sees it.
class CheckedHart final : public HartView {
public:
    explicit CheckedHart(const Hart &hart) : HartView(hart.mmu, hart.protection), hart(hart) {}

    u64 pc() const override { return hart.pc; }
    void read_registers(std::span<u64, 64> values) const override {
        for (unsigned index = 0; index < values.size(); ++index)
            values[index] = hart.thread.read_register(index);
    }
    u64 csr(u16 number) const override { return hart.thread.read_csr(number); }
    Context fetch_context() const override { return hart.context(Access::Fetch); }
    bool in_monitor() const override { return hart.in_monitor(); }

private:
    const Hart &hart;
};

} // namespace teesim

// Spike, behind an interface of our own. Only spike.cc knows Spike's internals.
#pragma once

#include <memory>

#include "models/mmu.h"
#include "models/pmp.h"
#include "sim/spike/ram.h"

namespace teesim {

struct Trap {
    u64 cause;
    u64 value = 0;

    static Trap of(Fault fault, Access access, u64 address);
};

// Spike's CLINT, PLIC and UART, and a power-off register, around RAM.
class Board {
public:
    Board(const Settings &settings, Ram &ram);
    ~Board();

    void advance_timer(u64 ticks);
    // How far off the hart's timer interrupt is, unless it is already raised.
    std::optional<u64> ticks_until_interrupt(unsigned hart) const;
    std::optional<u64> power_off_code() const;

    static void print(char character);

    struct Devices;
    const std::unique_ptr<Devices> devices;
};

// One of Spike's processors: registers, CSRs, traps and the meaning of every instruction. Its
// software TLB is never filled, so each of its loads and stores comes to `Memory`.
class Core {
public:
    using Memory = std::function<Translation(Range, Access)>;
    using Semantics = void (*)();

    Core(const Settings &settings, Board &board, unsigned id, Memory memory);
    ~Core();

    Semantics decode(u32 bits) const;
    // Runs the instruction at `pc`, and either moves `pc` on or gives the trap that it raised.
    std::optional<Trap> execute(Semantics semantics, u32 bits);
    void take(Trap trap);

    bool interrupt_raised() const; // and enabled in mie, which is what ends a wfi
    bool timer_enabled() const;
    std::optional<Trap> interrupt_to_take();

    // Adds to mcycle and minstret, less what `inhibit`, a value of mcountinhibit, holds back.
    void count(u64 cycles, u64 instructions, u64 inhibit);
    u64 inhibited_counters() const;

    Context context(Access access) const;
    void read_pmp(std::vector<Pmp::Registers> &entries) const;
    bool has_extension(char letter) const;
    bool fp_state_dirty() const;
    Counters registers() const; // every register and CSR, by name or number

    struct Processor;
    const std::unique_ptr<Processor> processor;
    u64 &pc;
    u64 *const x;
    u64 *const f; // two words a register
    bool context_changed = true;
    bool waiting = false; // in wfi
    const Memory memory;
};

} // namespace teesim

// Spike, behind an interface of our own. Only this folder knows the internals of libriscv, at
// commit 591cff16. It is compiled with -fno-access-control, and it replaces a few of the library's
// functions, which the library calls through its PLT.
#pragma once

#include <memory>
#include <variant>

#include "models/devices/device.h"
#include "models/mmu/mmu.h"
#include "sim/common/console.h"
#include "sim/spike/devices/ram.h"

namespace teesim {

struct Trap {
    static constexpr u64 misaligned_load = 4, misaligned_store = 6; // causes

    u64 cause;
    u64 value = 0;
    // For the hypervisor's CSRs.
    bool value_is_guest_address = false;
    u64 guest_physical = 0, instruction = 0;

    static Trap of(Translation failed, const Context &context, Access access, u64 address);
};

class Core;

// Spike's CLINT, PLIC and UART, and a power-off register, around RAM.
class Board {
public:
    Board(const Settings &settings, Ram &ram, Console &console);
    ~Board();

    // Ticks are counted from power-on. Harts take turns, so the timer may also be set back, and
    // only the hart whose turn it is learns of it.
    void set_timer(Core &core, u64 ticks);
    // The tick from which the hart's timer interrupt is raised.
    u64 alarm(unsigned hart) const;
    // Hands the UART the next character of input, if it has been read empty.
    void feed_uart();
    std::optional<u64> power_off_code() const;
    void attach(u64 base, Device &device);
    void set_interrupt(unsigned number, bool raised); // at the PLIC
    // The addresses and values that would set a new CLINT, PLIC and UART as these are.
    std::vector<std::pair<u64, u64>> restoring_stores() const;

    struct Devices;
    const std::unique_ptr<Devices> devices;
};

// One of Spike's processors: registers, CSRs, traps and the meaning of every instruction. Its
// software TLB is never filled, so each of its loads and stores comes to `Memory`.
class Core {
public:
    // Gives a physical address. The context is null unless the instruction has one of its own.
    using Memory = std::function<std::variant<u64, Trap>(Range, Access, const Context *)>;
    using Semantics = void (*)();

    Core(const Settings &settings, Board &board, unsigned id, Memory memory);
    Core(const Core &) = delete;
    ~Core();

    Semantics decode(u32 bits) const;
    bool is_custom(u32 bits) const; // a user's extension claims it
    // Runs the instruction at `pc`, and either moves `pc` on or gives the trap that it raised.
    std::optional<Trap> execute(Semantics semantics, u32 bits);
    void take(Trap trap);

    void note_time(u64 mtime, bool timer_is_due);
    bool interrupt_raised() const; // and enabled in mie, which is what ends a wfi
    bool timer_enabled() const;
    bool woken_by_device() const; // by an interrupt other than the timer's
    std::optional<Trap> interrupt_to_take();

    // Adds to mcycle and minstret, less what `inhibit`, a value of mcountinhibit, holds back.
    void count(u64 cycles, u64 instructions, u64 inhibit);
    u64 inhibited_counters() const;

    bool holds_reservation() const;
    void drop_reservation();

    // Fails if the number is taken. Each write to the CSR adds one to `writes`.
    bool add_csr(u16 number, const ProtectionStack::Layer &layer, u64 &writes);
    void remove_pmp_csrs();

    u16 vmid() const;
    void read_contexts(Context &fetch, Context &data) const;
    void read_pmp(std::vector<EntryRegisters> &entries) const;
    bool has_extension(char letter) const;
    // Whether floating-point instructions neither trap nor have to mark the state dirty.
    bool fp_state_dirty() const;
    bool rounds_to_nearest() const; // by frm
    u8 fp_flags() const;
    void raise_fp_flags(u8 flags);  // while the state is dirty
    bool sum() const;               // in mstatus
    u64 csr(unsigned number) const; // 0 if the core lacks it
    Counters registers() const;     // every register and CSR, by name or number
    std::map<u64, std::string> csr_names() const;

    // While this is on, decode() gives semantics that note what each instruction writes.
    void log_commits(bool on);
    void forget_commit();
    std::string commit() const; // as in Spike's log

    // It is kept in place, so that every hart's registers are as far from the rest of that hart.
    struct Processor;
    alignas(16) std::array<std::byte, 8192> storage;
    Processor *const processor;
    const unsigned id;
    u64 &pc;
    u64 *const x;
    u64 *const f; // two words a register
    bool context_changed = true;
    bool waiting = false; // in wfi
    const Memory memory;
};

} // namespace teesim

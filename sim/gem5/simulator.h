// gem5, behind an interface of our own. adapter/ implements it, and a test stands in for it.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "models/support/types.h"

namespace teesim {

constexpr u32 mret_bits = 0x30200073, sret_bits = 0x10200073;

// Each is also its bit in mip.
enum class Interrupt : u8 { Software = 3, Timer = 7, SupervisorExternal = 9, MachineExternal = 11 };

// One hart's committed state, in whichever of its cores runs.
class Thread {
public:
    struct Mode {
        Privilege privilege;
        u64 mstatus, satp;
    };
    struct Start {
        u64 pc;
        Privilege privilege = Privilege::Machine;
        std::array<u64, 64> registers{}; // as read_register() numbers them
        // NOLINTNEXTLINE(readability-redundant-member-init): g++ warns of a field left out
        std::vector<std::pair<u16, u64>> csrs{}; // written in this order, if the core has them
    };

    virtual ~Thread() = default;

    virtual void start(const Start &state) = 0;
    virtual Mode mode() const = 0;
    virtual u64 read_register(unsigned index) const = 0; // x0 to x31, then f0 to f31
    virtual u64 read_csr(u16 number) const = 0;          // 0 if the core lacks it
    virtual bool has_csr(u16 number) const = 0;          // among gem5's own
    virtual u64 instructions() const = 0;
    virtual void set_interrupt(Interrupt line, bool raised) = 0;
    // Evicts from its first-level caches each line whose address is chosen.
    virtual void evict(const std::function<bool(u64)> &chosen) = 0;
};

class Simulator {
public:
    virtual ~Simulator() = default;

    virtual u64 now() const = 0; // in cycles
    virtual void after(u64 cycles, std::function<void()> event) = 0;
    virtual void pause() = 0; // system.py then asks the machine what to do
    virtual Thread &thread(unsigned hart) = 0;

    // These two see what the caches hold, and take no time.
    virtual void read(Range span, void *to) const = 0;
    virtual void write(Range span, const void *from) = 0;
    virtual u8 *ram() const = 0; // behind the caches
};

} // namespace teesim

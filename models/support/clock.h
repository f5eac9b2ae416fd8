// A hart's time, and the account of where it went.
#pragma once

#include <array>

#include "models/support/types.h"

namespace teesim {

enum class Stall : u8 { Branch, Icache, Dcache, Tlb, Divide, System, Trap, Device, Idle };

class Clock {
public:
    explicit Clock(u64 start = 0) : cycles(start) {}

    u64 now() const { return cycles; }
    u64 lost_to(Stall cause) const { return stalled[static_cast<unsigned>(cause)]; }

    // Cycles in which the pipeline issued, or waited for an operand.
    void tick(u64 count) { cycles += count; }
    void stall(Stall cause, u64 count) {
        cycles += count;
        stalled[static_cast<unsigned>(cause)] += count;
    }
    void stall_until(Stall cause, u64 cycle) { stall(cause, excess(cycle, cycles)); }

    // What has passed since then, as a clock that began at 0.
    Clock since(Clock earlier) const {
        earlier.cycles = cycles - earlier.cycles;
        for (unsigned cause = 0; cause < names.size(); ++cause)
            earlier.stalled[cause] = stalled[cause] - earlier.stalled[cause];
        return earlier;
    }
    void repeat(const Clock &span, u64 times) {
        cycles += times * span.cycles;
        for (unsigned cause = 0; cause < names.size(); ++cause)
            stalled[cause] += times * span.stalled[cause];
    }
    bool operator==(const Clock &) const = default;

    // For code that moves it on without a call.
    const u64 *address() const { return &cycles; }
    const u64 *address(Stall cause) const { return &stalled[static_cast<unsigned>(cause)]; }

    // Sums to now().
    Counters breakdown() const {
        Counters shares{{"issue", cycles}};
        for (unsigned cause = 0; cause < names.size(); ++cause) {
            shares[names[cause]] = stalled[cause];
            shares["issue"] -= stalled[cause];
        }
        return shares;
    }

private:
    static constexpr std::array names{"branch", "icache", "dcache", "tlb", "divide",
                                      "system", "trap",   "device", "idle"};
    u64 cycles;
    std::array<u64, names.size()> stalled{};
};

} // namespace teesim

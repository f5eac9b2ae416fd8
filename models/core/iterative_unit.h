// Rocket's MulDiv: one unit that multiplies or divides a few bits a cycle, while the core goes on.
// Its time depends on the operands, so it is kept on the clock and not in the PipelineState.
#pragma once

#include <bit>

#include "models/settings.h"
#include "models/support/clock.h"

namespace teesim {

class IterativeUnit {
public:
    explicit IterativeUnit(const Settings &settings)
        : multiply_bits(settings.core.multiply_bits), divide_bits(settings.core.divide_bits),
          shortest_multiply(settings.core.multiply_cycles),
          shortest_divide(settings.core.divide_cycles) {}

    // It stops a step after the first operand has run out of bits, unless the high half is wanted.
    void load_multiply(u64 first, unsigned width, bool high) {
        const unsigned bits = high ? width : std::bit_width(first << (64 - width) >> (64 - width));
        const unsigned steps = (std::min(width, bits + multiply_bits) - 1) / multiply_bits + 1;
        loaded = shortest_multiply + excess(steps, 2);
    }
    // It skips the quotient's leading zeros. Their count wraps round if the divisor is the longer.
    // Changing the sign of the operands, or of the result, takes a cycle.
    void load_divide(u64 dividend, u64 divisor, unsigned negations) {
        constexpr unsigned most = 62;
        const unsigned bits = (std::countl_zero(divisor) - std::countl_zero(dividend | 1)) & 63;
        loaded =
            shortest_divide + (divisor ? std::min(bits, most) : most) / divide_bits + negations;
    }
    void start(const Clock &clock) { ready = clock.now() + loaded; }

    // The result shares the register file's port, so it needs a cycle in which no instruction that
    // writes a register was issued. Bit N of `free_slots` is set if N + 1 cycles ago was one.
    void await(u8 free_slots, Clock &clock) const {
        constexpr u64 to_write_back = 3;
        const u64 soonest = excess(ready, to_write_back), now = clock.now();
        const unsigned usable = free_slots & low_bits(std::min<u64>(excess(now, soonest), 8));
        const u64 slot = std::max(soonest, now - std::bit_width(usable));
        clock.stall_until(Stall::Divide, slot + to_write_back);
    }
    void drain(Clock &clock) const { clock.stall_until(Stall::Divide, ready); }

private:
    unsigned multiply_bits, divide_bits, shortest_multiply, shortest_divide;
    u64 loaded = 0, ready = 0;
};

} // namespace teesim

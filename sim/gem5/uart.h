// A 16550 that sends at once, and holds one character of input.
#pragma once

#include <utility>

#include "sim/common/console.h"

namespace teesim {

class Uart {
public:
    static constexpr u64 size = 8;

    explicit Uart(Console &console) : console(console) {}

    bool interrupts() { return cause() != no_cause; }

    u8 read(u64 index) {
        constexpr u8 has_fifos = 0xc0, all_sent = 0x60, is_connected = 0xb0;
        if (is_divisor(index))
            return 0;
        switch (index) {
        case Data: return has_input() ? std::exchange(typed, std::nullopt).value_or(0) : 0;
        case Cause: return has_fifos | cause();
        case LineStatus: return all_sent | has_input();
        case ModemStatus: return is_connected;
        default: return registers[index];
        }
    }

    void write(u64 index, u8 value) {
        if (is_divisor(index))
            return;
        if (index == Data)
            console.print(static_cast<char>(value));
        registers[index] = index == Enable ? value & 15 : value;
    }

private:
    enum Register : u8 { Data, Enable, Cause, LineControl, LineStatus = 5, ModemStatus };
    static constexpr u8 no_cause = 1, can_send = 2, has_received = 4; // in Cause

    bool is_divisor(u64 index) const { return index <= Enable && registers[LineControl] & 0x80; }
    // Until it is asked for, input is left for HTIF.
    bool has_input() { return (typed = typed ? typed : console.read()).has_value(); }
    u8 cause() {
        if (registers[Enable] & 1 && has_input())
            return has_received;
        return registers[Enable] & 2 ? can_send : no_cause;
    }

    Console &console;
    std::array<u8, size> registers{};
    std::optional<u8> typed;
};

} // namespace teesim

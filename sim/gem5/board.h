// The devices below RAM: the finisher, the CLINT, the PLIC and the UART.
#pragma once

#include "sim/gem5/plic.h"
#include "sim/gem5/simulator.h"
#include "sim/gem5/uart.h"

namespace teesim {

class Board {
public:
    static constexpr u64 never = u64{1} << 44; // cycles from now, which gem5's ticks can still hold

    Board(const Settings &settings, Simulator &simulator, Console &console,
          std::function<void(u64 code)> power_off);

    static bool has(u64 address);
    u64 read(u64 address);
    void write(u64 address, u64 value);
    u64 time() const; // mtime

private:
    struct Wiring {
        bool software = false;
        u64 alarm = ~u64{0};            // mtimecmp
        u64 alarms_set = 0;             // only the latest may ring
        std::array<bool, 2> external{}; // by its context in the PLIC
    };

    u64 read_clint(u64 offset) const;
    void write_clint(u64 offset, u64 value);
    void set_alarm(unsigned hart, u64 due);
    void route_uart();

    Simulator &simulator;
    const std::function<void(u64)> power_off;
    const u64 frequency, timer_frequency;
    u64 time_at_start = 0;
    std::vector<Wiring> harts;
    Uart uart;
    Plic plic;
};

} // namespace teesim

#include "sim/gem5/board.h"

#include "firmware/common/layout.h"

namespace teesim {

namespace {

using u128 = unsigned __int128;

constexpr Range clint_range{CLINT_BASE, 0xc000}, plic_range{PLIC_BASE, Plic::size},
    uart_range{UART_BASE, Uart::size};
constexpr u64 mtimecmp_offset = 0x4000, mtime_offset = 0xbff8;

} // namespace

Board::Board(const Settings &settings, Simulator &simulator, Console &console,
             std::function<void(u64)> power_off)
    : simulator(simulator), power_off(std::move(power_off)), frequency(settings.core.frequency),
      timer_frequency(settings.timer.frequency), harts(settings.harts), uart(console) {}

bool Board::has(u64 address) {
    return Range{FINISHER_BASE, page_size}.holds(address) ||
           Range{HIGH_FINISHER_BASE, page_size}.holds(address) || clint_range.holds(address) ||
           plic_range.holds(address) || uart_range.holds(address);
}

u64 Board::time() const {
    return time_at_start + u128{simulator.now()} * timer_frequency / frequency;
}

u64 Board::read(u64 address) {
    if (clint_range.holds(address))
        return read_clint(address - clint_range.base);
    const u64 value = uart_range.holds(address)   ? uart.read(address - uart_range.base)
                      : plic_range.holds(address) ? plic.read(address - plic_range.base)
                                                  : 0;
    route_uart();
    return value;
}

void Board::write(u64 address, u64 value) {
    constexpr u16 success = 0x5555, failure = 0x3333;
    if (clint_range.holds(address))
        return write_clint(address - clint_range.base, value);
    if (uart_range.holds(address))
        uart.write(address - uart_range.base, value);
    else if (plic_range.holds(address))
        plic.write(address - plic_range.base, value);
    else if (const u16 command = value; address % page_size == 0 && command == success)
        power_off(0);
    else if (address % page_size == 0 && command == failure)
        power_off(static_cast<u32>(value) >> 16);
    route_uart();
}

u64 Board::read_clint(u64 offset) const {
    if (const u64 hart = offset / sizeof(u32); hart < harts.size())
        return harts[hart].software;
    if (const u64 hart = (offset - mtimecmp_offset) / sizeof(u64); hart < harts.size())
        return harts[hart].alarm;
    return offset == mtime_offset ? time() : 0;
}

void Board::write_clint(u64 offset, u64 value) {
    if (const u64 hart = offset / sizeof(u32); hart < harts.size())
        simulator.thread(hart).set_interrupt(Interrupt::Software, harts[hart].software = value & 1);
    if (const u64 hart = (offset - mtimecmp_offset) / sizeof(u64); hart < harts.size())
        set_alarm(hart, value);
    if (offset != mtime_offset)
        return;
    time_at_start += value - time();
    for (unsigned hart = 0; hart < harts.size(); ++hart)
        set_alarm(hart, harts[hart].alarm);
}

void Board::set_alarm(unsigned hart, u64 due) {
    harts[hart].alarm = due;
    const u64 number = ++harts[hart].alarms_set;
    simulator.thread(hart).set_interrupt(Interrupt::Timer, due <= time());
    if (due <= time())
        return;
    const u128 ticks = u128{due - time()} + (time() - time_at_start);
    const u128 wait = (ticks * frequency + timer_frequency - 1) / timer_frequency - simulator.now();
    if (wait < never)
        simulator.after(wait, [this, hart, number] {
            if (harts[hart].alarms_set == number)
                simulator.thread(hart).set_interrupt(Interrupt::Timer, true);
        });
}

void Board::route_uart() {
    constexpr std::array lines{Interrupt::MachineExternal, Interrupt::SupervisorExternal};
    plic.raised = uart.interrupts();
    for (unsigned context = 0; context < 2 * harts.size(); ++context) {
        const unsigned hart = context / 2, mode = context % 2;
        if (const bool raised = plic.interrupts(context);
            std::exchange(harts[hart].external[mode], raised) != raised)
            simulator.thread(hart).set_interrupt(lines[mode], raised);
    }
}

} // namespace teesim

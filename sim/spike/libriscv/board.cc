// Spike's CLINT, PLIC and UART, and the function of its terminal that we replace.
#include "sim/spike/libriscv/devices.h"

#include <utility>

#include <fesvr/term.h>

namespace teesim {

namespace {

Console *uart_console = nullptr;

} // namespace

Board::Board(const Settings &settings, Ram &ram, Console &console)
    : devices(std::make_unique<Devices>(settings, ram)) {
    uart_console = &console;
}
Board::~Board() = default;

void Board::set_timer(Core &core, u64 ticks) {
    clint_t &clint = *devices->clint;
    clint.mtime += ticks - std::exchange(devices->ticks, ticks);
    core.note_time(clint.mtime, clint.mtime >= clint.get_mtimecmp(core.id));
}

u64 Board::alarm(unsigned hart) const {
    // Firmware may have written mtime, which then differs from the ticks.
    const u64 due = devices->clint->get_mtimecmp(hart), mtime = devices->clint->get_mtime();
    if (due <= mtime)
        return excess(devices->ticks, mtime - due);
    return devices->ticks + std::min(due - mtime, ~devices->ticks);
}

void Board::feed_uart() {
    constexpr u8 data_ready = 1;
    ns16550_t &uart = *devices->uart;
    if (!devices->uart_in_use || !uart.rx_queue.empty())
        return;
    if (const std::optional<u8> character = uart_console->read()) {
        uart.rx_queue.push(*character);
        uart.lsr |= data_ready;
        uart.update_interrupt();
    }
}

std::optional<u64> Board::power_off_code() const { return devices->finisher.code; }

void Board::attach(u64 base, Device &device) {
    devices->bus.add_device(base, &devices->pages.emplace_back(device));
}

void Board::set_interrupt(unsigned number, bool raised) {
    devices->plic->set_interrupt_level(number, raised);
}

} // namespace teesim

void canonical_terminal_t::write(char character) { teesim::uart_console->print(character); }

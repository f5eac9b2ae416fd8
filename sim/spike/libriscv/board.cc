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

std::vector<std::pair<u64, u64>> Board::restoring_stores() const {
    const ns16550_t &uart = *devices->uart;
    std::vector<std::pair<u64, u64>> stores{
        {NS16550_BASE + 1, uart.ier}, {NS16550_BASE + 3, uart.lcr}, {NS16550_BASE + 4, uart.mcr}};
    const auto keep = [&](u64 address, unsigned size) {
        u64 value = 0;
        devices->bus.load(address, size, reinterpret_cast<u8 *>(&value));
        stores.emplace_back(address, value);
    };
    keep(CLINT_BASE + 0xbff8, sizeof(u64));                            // mtime
    keep(PLIC_BASE + NS16550_INTERRUPT_ID * sizeof(u32), sizeof(u32)); // the UART's priority
    for (u64 hart = 0; hart < devices->harts.size(); ++hart) {
        keep(CLINT_BASE + hart * sizeof(u32), sizeof(u32));          // msip
        keep(CLINT_BASE + 0x4000 + hart * sizeof(u64), sizeof(u64)); // mtimecmp
        for (const u64 context : {2 * hart, 2 * hart + 1}) {
            keep(PLIC_BASE + 0x2000 + context * 0x80, sizeof(u32));        // enables
            keep(PLIC_BASE + 0x200000 + context * page_size, sizeof(u32)); // threshold
        }
    }
    return stores;
}

} // namespace teesim

void canonical_terminal_t::write(char character) { teesim::uart_console->print(character); }

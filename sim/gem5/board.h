// The devices that the firmware needs: the finisher, the CLINT, and a UART with no interrupt.
#pragma once

#include "arch/riscv/faults.hh"
#include "dev/io_device.hh"
#include "mem/packet_access.hh"

#include "firmware/common/layout.h"
#include "sim/gem5/machine.h"

namespace teesim {

class Board final : public gem5::BasicPioDevice {
public:
    Board(const Params &params, Machine &machine)
        : BasicPioDevice(params, machine.ram.base), machine(machine),
          due(machine.harts.size(), ~u64{0}) {
        machine.system = params.system;
        for (unsigned hart = 0; hart < machine.harts.size(); ++hart)
            alarms.emplace_back([this, hart] { set_line(hart, timer_line, true); }, "alarm");
    }

    static bool has(u64 address) {
        return Range{FINISHER_BASE, page_size}.holds(address) ||
               Range{HIGH_FINISHER_BASE, page_size}.holds(address) ||
               Range{CLINT_BASE, 0xc000}.holds(address) || Range{UART_BASE, 8}.holds(address);
    }

    void initState() override { machine.power_on(); }

    gem5::Tick read(gem5::PacketPtr packet) override {
        packet->setUintX(value_at(packet->getAddr()), gem5::ByteOrder::little);
        packet->makeResponse();
        return pioDelay;
    }

    gem5::Tick write(gem5::PacketPtr packet) override {
        const u64 address = packet->getAddr(), value = packet->getUintX(gem5::ByteOrder::little);
        if (address == UART_BASE)
            machine.console.print(static_cast<char>(value));
        else if (address == FINISHER_BASE || address == HIGH_FINISHER_BASE)
            power_off(value);
        else if (address == time)
            set_time(value);
        else if (const u64 hart = (address - CLINT_BASE) / sizeof(u32); hart < alarms.size())
            set_line(hart, software_line, value & 1);
        else if (const u64 hart = (address - comparators) / sizeof(u64); hart < alarms.size())
            set_alarm(hart, value);
        packet->makeResponse();
        return pioDelay;
    }

private:
    static constexpr u64 comparators = CLINT_BASE + 0x4000, time = CLINT_BASE + 0xbff8;
    static constexpr int software_line = gem5::RiscvISA::INT_SOFTWARE_MACHINE,
                         timer_line = gem5::RiscvISA::INT_TIMER_MACHINE;

    u64 value_at(u64 address) {
        constexpr u64 uart_status = UART_BASE + 5, uart_is_empty = 0x60;
        if (address == uart_status || address == UART_BASE)
            typed = typed ? typed : machine.console.read();
        if (address == uart_status)
            return uart_is_empty | typed.has_value();
        if (address == UART_BASE)
            return std::exchange(typed, std::nullopt).value_or(0);
        if (const u64 hart = (address - comparators) / sizeof(u64); hart < due.size())
            return due[hart];
        return address == time ? machine.timer() : 0;
    }

    void set_line(unsigned hart, int line, bool raised) {
        gem5::BaseCPU *core = machine.harts[hart].thread()->getCpuPtr();
        raised ? core->postInterrupt(0, line, 0) : core->clearInterrupt(0, line, 0);
    }

    void set_time(u64 ticks) {
        machine.set_timer(ticks);
        for (unsigned hart = 0; hart < due.size(); ++hart)
            set_alarm(hart, due[hart]);
    }

    void set_alarm(unsigned hart, u64 ticks) {
        const u64 cycle = machine.cycle_of_timer(due[hart] = ticks);
        set_line(hart, timer_line, cycle <= machine.now());
        if (alarms[hart].scheduled())
            deschedule(alarms[hart]);
        if (cycle > machine.now() && cycle != Machine::never)
            schedule(alarms[hart], cycle * machine.period);
    }

    void power_off(u64 command) {
        constexpr u64 failure = 0x3333;
        machine.exit_code = (command & 0xffff) == failure ? command >> 16 : 0;
        machine.end("exit");
    }

    Machine &machine;
    std::optional<u8> typed;
    std::vector<u64> due; // mtimecmp
    std::deque<gem5::EventFunctionWrapper> alarms;
};

} // namespace teesim

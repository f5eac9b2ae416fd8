// What a core's ports reach: RAM behind the preset's DRAM, a boot ROM, a CLINT, a UART without
// interrupts, and the finisher. A device answers in the next cycle.
#pragma once

#include <cstring>

#include "firmware/common/layout.h"
#include "models/memory/dram.h"
#include "models/support/clock.h"
#include "models/support/lazy_array.h"
#include "sim/common/console.h"
#include "sim/rtl/boot_rom.h"

namespace teesim {

class Board {
public:
    static constexpr u64 never = u64{1} << 62;

    Board(const Settings &settings, const Clock &clock)
        : ram{settings.boot.ram_base, settings.boot.ram_size}, bytes(ram.size), dram(settings),
          console(settings), clock(clock), frequency(settings.core.frequency),
          timer_frequency(settings.timer.frequency), rom(boot_rom(settings)) {}

    u8 *at(u64 address) const { return &bytes[address - ram.base]; }

    // Each gives the cycle of the response, or of its first beat.
    u64 begin_read(Range burst) {
        return ram.holds(burst.base) ? dram.read(clock.now(), 1, burst.size) : clock.now();
    }
    u64 end_write(Range burst) {
        const u64 now = clock.now();
        return ram.holds(burst.base) ? dram.write(now, 1, burst.size) + dram.latency : now;
    }

    // The aligned word that holds `address`, if anything is there.
    std::optional<u64> read(u64 address) {
        const u64 word = address & ~u64{7};
        u64 value = 0;
        if (ram.holds(word))
            std::memcpy(&value, at(word), sizeof value);
        else if (Range{rom_base, rom.size() * sizeof(u32)}.holds(word))
            std::memcpy(&value, &rom[(word - rom_base) / sizeof(u32)], sizeof value);
        else if (word == UART_BASE)
            value = read_uart(address - word);
        else if (word == CLINT_BASE)
            value = software_interrupt;
        else if (word == comparator_address)
            value = comparator;
        else if (word == time_address)
            value = time();
        else if (!is_mapped(word))
            return std::nullopt;
        return value;
    }

    // Says whether anything is there.
    bool write(u64 address, u64 data, u64 strobes) {
        const u64 word = address & ~u64{7};
        u64 mask = 0;
        for (unsigned byte = 0; byte < sizeof mask; ++byte)
            mask |= strobes >> byte & 1 ? u64{0xff} << 8 * byte : 0;
        const u64 value =
            word == UART_BASE ? data : (read(word).value_or(0) & ~mask) | (data & mask);
        if (ram.holds(word))
            std::memcpy(at(word), &value, sizeof value);
        else if (word == UART_BASE)
            write_uart(value, strobes);
        else if (word == CLINT_BASE)
            software_interrupt = value & 1;
        else if (word == comparator_address)
            comparator = value;
        else if (word == time_address)
            time_offset += value - time();
        else if (word == FINISHER_BASE || word == HIGH_FINISHER_BASE)
            finish(static_cast<u32>(value));
        if (word == comparator_address || word == time_address)
            alarm = cycle_of(u128{excess(comparator, time())} + ticks());
        return is_mapped(word);
    }

    // The first cycle by which the timer has ticked so often, or `never`.
    u64 cycle_of(unsigned __int128 ticks) const {
        return std::min<u128>((ticks * frequency + timer_frequency - 1) / timer_frequency, never);
    }

    const Range ram;
    LazyArray<u8> bytes;
    Dram dram;
    Console console;
    u64 alarm = 0; // the cycle from which the timer interrupts
    bool software_interrupt = false;
    std::optional<u64> exit_code;

private:
    using u128 = unsigned __int128;
    static constexpr u64 rom_base = 0x1000, comparator_address = CLINT_BASE + 0x4000,
                         time_address = CLINT_BASE + 0xbff8;
    static constexpr u64 uart_control = 3, uart_status = 5;

    u64 ticks() const { return u128{clock.now()} * timer_frequency / frequency; }
    u64 time() const { return ticks() + time_offset; }

    bool is_mapped(u64 address) const {
        const std::array<Range, 6> parts{{ram,
                                          {rom_base, page_size},
                                          {CLINT_BASE, 0xc000},
                                          {UART_BASE, 0x100},
                                          {FINISHER_BASE, page_size},
                                          {HIGH_FINISHER_BASE, page_size}}};
        return std::ranges::any_of(parts, [address](Range part) { return part.holds(address); });
    }

    u64 read_uart(u64 offset) {
        constexpr u64 is_empty = 0x60;
        typed = typed ? typed : console.read();
        const u64 status = is_empty | typed.has_value();
        const u64 data = offset == 0 && !sets_divisor() ? std::exchange(typed, {}).value_or(0) : 0;
        return data | u64{line_control} << 8 * uart_control | status << 8 * uart_status;
    }
    void write_uart(u64 value, u64 strobes) {
        if (strobes & 1 && !sets_divisor())
            console.print(static_cast<char>(value));
        if (strobes >> uart_control & 1)
            line_control = value >> 8 * uart_control;
    }
    bool sets_divisor() const { return line_control >> 7; }

    void finish(u32 command) {
        constexpr u16 pass = 0x5555, fail = 0x3333;
        if (const u16 kind = command; kind == pass || kind == fail)
            exit_code = kind == fail ? command >> 16 : 0;
    }

    const Clock &clock;
    const u64 frequency, timer_frequency;
    const std::vector<u32> rom;
    u64 comparator = 0, time_offset = 0;
    std::optional<u8> typed;
    u8 line_control = 0;
};

} // namespace teesim

#include "sim/common/htif.h"

namespace teesim {

namespace {

constexpr unsigned payload_bits = 48;
constexpr u64 system_call_command = 0x0000, get_character_command = 0x0100,
              put_character_command = 0x0101;
constexpr u64 sys_write = 64, sys_exit = 93;

Range word_in(const GuestMemory &ram, u64 address) {
    return ram.range.covers({address, 8}) ? Range{address, 8} : Range{0, 0};
}

} // namespace

Htif::Htif(const Settings &settings, GuestMemory memory, Console &console)
    : tohost(word_in(memory, settings.boot.tohost)), ram(std::move(memory)), console(console),
      fromhost(word_in(ram, settings.boot.fromhost).base) {}

std::optional<u64> Htif::exit_code_in(u64 request) {
    const bool exits = request >> payload_bits == system_call_command && request & 1;
    return exits ? std::optional(request >> 1) : std::nullopt;
}

std::optional<u64> Htif::serve() {
    if (!has_request())
        return std::nullopt;
    const u64 request = ram.read<u64>(tohost.base);
    ram.write(tohost.base, 0);
    const u64 command = request >> payload_bits, payload = request & low_bits(payload_bits);
    if (const std::optional<u64> code = exit_code_in(request))
        return code;
    if (command == system_call_command)
        return system_call(payload);
    if (command == put_character_command)
        console.print(static_cast<char>(payload));
    awaits_character |= command == get_character_command;
    send_character();
    return std::nullopt;
}

void Htif::send_character() {
    if (!awaits_character || !fromhost)
        return;
    if (const std::optional<u8> character = console.read()) {
        ram.write(fromhost, get_character_command << payload_bits | 0x100 | *character);
        awaits_character = false;
    }
}

std::optional<u64> Htif::system_call(u64 block) {
    lacks_block = !ram.range.covers({block, 32});
    if (lacks_block)
        return std::nullopt;
    const auto [number, first, address, size] = ram.read<std::array<u64, 4>>(block);
    if (number == sys_exit)
        return first;
    i64 result = -ENOSYS;
    if (number == sys_write && first != 1 && first != 2) {
        result = -EBADF;
    } else if (number == sys_write && !ram.range.covers({address, size})) {
        result = -EFAULT;
    } else if (number == sys_write) {
        for (u64 offset = 0; offset < size && console.room(); ++offset)
            console.print(ram.read<char>(address + offset));
        result = size;
    }
    ram.write(block, result);
    if (fromhost)
        ram.write(fromhost, 1);
    return std::nullopt;
}

} // namespace teesim

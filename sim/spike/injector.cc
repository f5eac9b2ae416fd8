#include "sim/spike/injector.h"

#include <ranges>

#include "firmware/include/teesim/injector.h"

namespace teesim {

namespace {

constexpr u64 word_size = sizeof(u64);

Range mailbox_in(const Ram &ram, const Settings &settings) {
    const Range named{settings.number("boot.injector"), sizeof(injection)};
    return ram.range.covers(named) ? named : Range{0, 0};
}

} // namespace

Injector::Injector(const Settings &settings, Hart &hart, const Peripherals &peripherals,
                   const Encryption *encryption)
    : mailbox(mailbox_in(hart.ram, settings)), hart(hart), peripherals(peripherals),
      encryption(encryption) {}

void Injector::serve() {
    const injection order = mailbox.size ? hart.ram.read<injection>(mailbox.base) : injection{};
    if (!order.command)
        return;
    const std::optional<u64> answer = carry_out(order);
    hart.ram.write(mailbox.base + offsetof(injection, value), answer.value_or(0));
    hart.ram.write(mailbox.base + offsetof(injection, refused), !answer);
    hart.ram.write(mailbox.base + offsetof(injection, command), 0);
}

std::optional<u64> Injector::carry_out(const injection &order) {
    const u64 address = order.address, page = Range::around(address, page_shift).base;
    const u64 half = address % sizeof(Block) / word_size, block = address - half * word_size;
    if (address % word_size || !hart.ram.range.holds(address))
        return std::nullopt;
    switch (order.command) {
    case INJECT_PEEK: return hart.ram.read<u64>(address);
    case INJECT_FIND: return find({address, order.size}, order.value);
    case INJECT_DMA_READ:
        if (!peripherals.admits({address, word_size}, Access::Load))
            return std::nullopt;
        return hart.ram.read<u64>(address);
    case INJECT_DMA_WRITE:
        if (!peripherals.admits({address, word_size}, Access::Store))
            return std::nullopt;
        write(address, order.value);
        return 0;
    case INJECT_DRAM_READ: return read_dram(block)[half];
    case INJECT_DRAM_FLIP: {
        Block stored = read_dram(block);
        stored[half] ^= order.value;
        write_dram(block, stored);
        return 0;
    }
    case INJECT_DRAM_RECORD:
        for (u64 index = 0; index < recorded.size(); ++index)
            recorded[index] = read_dram(page + index * sizeof(Block));
        return 0;
    case INJECT_DRAM_REPLAY:
        for (u64 index = 0; index < recorded.size(); ++index)
            write_dram(page + index * sizeof(Block), recorded[index]);
        return 0;
    default: return std::nullopt;
    }
}

std::optional<u64> Injector::find(Range span, u64 value) const {
    for (u64 at = span.base; span.holds(at) && hart.ram.range.holds(at); at += word_size)
        if (hart.ram.read<u64>(at) == value)
            return at;
    return std::nullopt;
}

// Stands for the cipher: a Feistel network keyed by address and seal, which is its own inverse.
Injector::Block Injector::through_engine(u64 address, Block block) const {
    if (!is_encrypted(address))
        return block;
    const Tweak seal = hart.shield->seals.of(address);
    u64 key = address;
    for (const u64 part :
         std::initializer_list<u64>{seal.session, seal.displacement, seal.session_top, seal.ranges,
                                    seal.privilege, seal.pte})
        key = scramble(key ^ part);
    for (const unsigned half : {0, 1, 0})
        block[half] ^= scramble(block[1 - half] + key + half);
    return block;
}

// Ram holds what harts see, and the caches hold no data, so this is DRAM after a write-back.
Injector::Block Injector::read_dram(u64 address) const {
    Block block = hart.ram.read<Block>(address);
    for (const Mechanism *mechanism : hart.mmu.mechanisms())
        for (unsigned half = 0; half < block.size(); ++half)
            block[half] = mechanism->to_dram(address + half * word_size, block[half]);
    return through_engine(address, block);
}

void Injector::write_dram(u64 address, Block stored) {
    if (stored == read_dram(address))
        return;
    Block block = through_engine(address, stored);
    for (unsigned half = 0; half < block.size(); ++half) {
        for (const Mechanism *mechanism : hart.mmu.mechanisms() | std::views::reverse)
            block[half] = mechanism->from_dram(address + half * word_size, block[half]);
        write(address + half * word_size, block[half]);
    }
    // No tag fits what the engine did not write last.
    if (is_encrypted(address) && encryption->authenticates) {
        Tweak seal = hart.shield->seals.of(address);
        seal.tampered = true;
        hart.shield->seals.reseal(address, seal);
    }
}

void Injector::write(u64 address, u64 word) {
    hart.ram.write(address, word);
    hart.on_store({address, word_size}); // it may have been translated as code
}

} // namespace teesim

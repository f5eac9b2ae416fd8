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

Injector::Injector(const Settings &settings, Hart &hart)
    : mailbox(mailbox_in(hart.ram, settings)), hart(hart) {}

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
    if (address % word_size || !hart.ram.range.holds(address))
        return std::nullopt;
    switch (order.command) {
    case INJECT_PEEK: return hart.ram.read<u64>(address);
    case INJECT_FIND: return find({address, order.size}, order.value);
    case INJECT_DMA_READ:
        if (!admits_dma(address, Access::Load))
            return std::nullopt;
        return hart.ram.read<u64>(address);
    case INJECT_DMA_WRITE:
        if (!admits_dma(address, Access::Store))
            return std::nullopt;
        write(address, order.value);
        return 0;
    case INJECT_DRAM_READ: return read_dram(address);
    case INJECT_DRAM_FLIP: write_dram(address, read_dram(address) ^ order.value); return 0;
    case INJECT_DRAM_RECORD:
        for (u64 index = 0; index < recorded.size(); ++index)
            recorded[index] = read_dram(page + index * word_size);
        return 0;
    case INJECT_DRAM_REPLAY:
        for (u64 index = 0; index < recorded.size(); ++index)
            write_dram(page + index * word_size, recorded[index]);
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

bool Injector::admits_dma(u64 address, Access access) const {
    return std::ranges::all_of(hart.mmu.mechanisms(), [=](const Mechanism *mechanism) {
        return mechanism->admits_dma({address, word_size}, access);
    });
}

// Ram holds what harts see, and the caches hold no data, so this is DRAM after a write-back.
u64 Injector::read_dram(u64 address) const {
    u64 word = hart.ram.read<u64>(address);
    for (const Mechanism *mechanism : hart.mmu.mechanisms())
        word = mechanism->to_dram(address, word);
    return word;
}

void Injector::write_dram(u64 address, u64 stored) {
    for (const Mechanism *mechanism : hart.mmu.mechanisms() | std::views::reverse)
        stored = mechanism->from_dram(address, stored);
    write(address, stored);
}

void Injector::write(u64 address, u64 word) {
    hart.ram.write(address, word);
    hart.on_store({address, word_size}); // it may have been translated as code
}

} // namespace teesim

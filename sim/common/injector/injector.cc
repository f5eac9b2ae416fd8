#include "sim/common/injector/injector.h"

#include "firmware/include/teesim/injector.h"

namespace teesim {

namespace {

constexpr u64 word_size = sizeof(u64);

Range mailbox_in(const GuestMemory &ram, const Settings &settings) {
    const Range named{settings.boot.injector, sizeof(injection)};
    return ram.range.covers(named) ? named : Range{0, 0};
}

} // namespace

Injector::Injector(const Settings &settings, const GuestMemory &ram,
                   const ProtectionStack &protection, AdmitsDma admits_dma,
                   const Encryption *encryption)
    : mailbox(mailbox_in(ram, settings)), ram(ram), admits_dma(std::move(admits_dma)) {
    if (mailbox.size)
        probe.emplace(settings, ram, protection, encryption);
}

void Injector::serve() {
    const injection order = mailbox.size ? ram.read<injection>(mailbox.base) : injection{};
    if (!order.command)
        return;
    const std::optional<u64> answer = carry_out(order);
    ram.write(mailbox.base + offsetof(injection, value), answer.value_or(0));
    ram.write(mailbox.base + offsetof(injection, refused), !answer);
    ram.write(mailbox.base + offsetof(injection, command), 0);
}

std::optional<u64> Injector::carry_out(const injection &order) {
    const u64 address = order.address, page = Range::around(address, page_shift).base;
    if (!probe || address % word_size || !ram.range.holds(address))
        return std::nullopt;
    switch (order.command) {
    case INJECT_PEEK: return ram.read<u64>(address);
    case INJECT_FIND: return find({address, order.size}, order.value);
    case INJECT_DMA_READ:
        if (!admits_dma({address, word_size}, Access::Load))
            return std::nullopt;
        return ram.read<u64>(address);
    case INJECT_DMA_WRITE:
        if (!admits_dma({address, word_size}, Access::Store))
            return std::nullopt;
        ram.write(address, order.value);
        return 0;
    case INJECT_DRAM_READ: return probe->read(address);
    case INJECT_DRAM_FLIP: probe->flip(address, order.value); return 0;
    case INJECT_DRAM_RECORD: probe->record(page); return 0;
    case INJECT_DRAM_REPLAY:
    case INJECT_DRAM_REPLAY_WITH_COUNTERS:
        if (!probe->replay(page, order.command == INJECT_DRAM_REPLAY_WITH_COUNTERS))
            return std::nullopt;
        return 0;
    default: return std::nullopt;
    }
}

std::optional<u64> Injector::find(Range span, u64 value) const {
    std::array<u64, page_size / word_size> words; // each read of gem5's memory is slow
    for (u64 at = span.base; span.holds(at) && ram.range.holds(at); at += word_size) {
        if (at == span.base || at % page_size == 0)
            ram.copy_out(Range::around(at, page_shift), words.data());
        if (words[at % page_size / word_size] == value)
            return at;
    }
    return std::nullopt;
}

} // namespace teesim

#include "sim/spike/devices/peripherals.h"

#include <utility>

namespace teesim {

constexpr u64 lines_in_flight = 8;

Peripherals::Peripherals(const Settings &settings, Board &board, Harts &harts, SharedLevels &shared)
    : board(board), harts(harts), shared(shared), first(harts.slots[0].hart) {
    if (const u64 entries = settings.iopmp.entries)
        board.attach(IOPMP_BASE, iopmp.emplace(entries));
    if (!settings.virtio.enabled)
        return;
    Dma &dma = *this;
    slots.push_back({std::make_unique<Disk>(settings, dma), VIRTIO_DISK_INTERRUPT});
    slots.push_back({std::make_unique<Network>(settings, dma), VIRTIO_NET_INTERRUPT});
    board.attach(VIRTIO_DISK_BASE, *slots[0].device);
    board.attach(VIRTIO_NET_BASE, *slots[1].device);
}

bool Peripherals::admits(Range bytes, Access access) const {
    return first.ram.range.covers(bytes) && (!iopmp || iopmp->admits(bytes, access)) &&
           first.protection.admits_dma(bytes, access);
}

// DMA is coherent, and joins the harts' path below the first level.
bool Peripherals::reach(Range bytes, Access access) {
    const bool writes = access == Access::Store;
    if (!bytes.size)
        return true;
    if (!admits(bytes, access)) {
        ++refusals;
        return false;
    }
    std::array<u64, lines_in_flight> ends;
    ends.fill(now);
    const Line last = first.l1d.line_of(bytes.base + bytes.size - 1);
    for (Line line = first.l1d.line_of(bytes.base); line <= last; ++line) {
        u64 &asked = ends[line % ends.size()];
        for (HartSlot &slot : harts.slots)
            if (slot.hart.l1d.cache.surrender(line, writes) == Cache::Copy::Dirty)
                shared.write(line, asked);
        asked = writes ? shared.write(line, asked) : shared.read(line, asked);
        now = std::max(now, asked);
    }
    return true;
}

bool Peripherals::read(u64 address, std::span<u8> bytes) {
    if (!reach({address, bytes.size()}, Access::Load))
        return false;
    if (!bytes.empty())
        std::memcpy(bytes.data(), first.ram.at(address), bytes.size());
    return true;
}

bool Peripherals::write(u64 address, std::span<const u8> bytes) {
    if (!reach({address, bytes.size()}, Access::Store))
        return false;
    for (u64 done = 0, size = 0; done < bytes.size(); done += size) {
        size = std::min(bytes.size() - done, page_size - (address + done) % page_size);
        std::memcpy(first.ram.at(address + done), &bytes[done], size);
        first.on_store({address + done, size}); // it may have been translated as code
    }
    return true;
}

bool Peripherals::advance(u64 cycle) {
    bool news = false;
    due = Harts::never;
    for (Slot &slot : slots) {
        slot.device->advance(cycle);
        due = std::min(due, slot.device->next_due().value_or(due));
        if (std::exchange(slot.raised, slot.device->interrupts()) != slot.device->interrupts()) {
            board.set_interrupt(slot.interrupt, slot.raised);
            news |= slot.raised;
        }
    }
    return news;
}

void Peripherals::report(Counters &counters) const {
    for (const Slot &slot : slots)
        slot.device->report(counters);
    if (!slots.empty())
        counters["dma.refusals"] += refusals;
}

} // namespace teesim

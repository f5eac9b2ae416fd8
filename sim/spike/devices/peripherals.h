// The devices that reach RAM by themselves, and all that stands in their way.
#pragma once

#include "models/devices/disk.h"
#include "models/devices/iopmp.h"
#include "models/devices/network.h"
#include "sim/spike/harts.h"

namespace teesim {

class Peripherals final : private Dma {
public:
    Peripherals(const Settings &settings, Board &board, Harts &harts, SharedLevels &shared);

    // The first hart's mechanisms stand for the machine's.
    bool admits(Range bytes, Access access) const;

    // Brings the devices up to that cycle, and says whether one has begun to interrupt.
    bool advance(u64 cycle);
    u64 next_due() const { return due; }
    void report(Counters &counters) const;

private:
    struct Slot {
        std::unique_ptr<Virtio> device;
        unsigned interrupt;
        bool raised = false;
    };

    bool read(u64 address, std::span<u8> bytes) override;
    bool write(u64 address, std::span<const u8> bytes) override;
    bool reach(Range bytes, Access access);

    Board &board;
    Harts &harts;
    SharedLevels &shared;
    Hart &first;
    std::optional<Iopmp> iopmp;
    std::vector<Slot> slots;
    u64 due = Harts::never, refusals = 0;
};

} // namespace teesim

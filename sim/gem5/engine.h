// An encryption engine, in front of gem5's memory. A line comes back once both have it ready.
#pragma once

#include "mem/mem_delay.hh"
#include "params/MemDelay.hh"

#include "sim/gem5/machine.h"

namespace teesim {

class Engine final : public gem5::MemDelay {
public:
    Engine(const gem5::MemDelayParams &params, Machine &machine)
        // NOLINTNEXTLINE(bugprone-unchecked-optional-access): system.py makes none without one
        : MemDelay(params), machine(machine), encryption(*machine.encryption),
          line_size(machine.settings.cache.line) {
        reqQueue.disableSanityCheck();
        respQueue.disableSanityCheck();
    }

private:
    u64 now() const { return machine.now() + skipped; }

    // gem5's caches never wait for a write to be taken, so the next read does.
    gem5::Tick delayReq(gem5::PacketPtr packet) override {
        const Line line = packet->getAddr() / line_size;
        u64 done = now();
        if (packet->isWrite())
            done = writes_taken = encryption.write(line, std::max(now(), writes_taken));
        else if (packet->isRead())
            done = std::max(encryption.read(line, now()), writes_taken);
        if (!machine.system->isTimingMode())
            skipped += done - now();
        else if (packet->isRead())
            due[packet] = done;
        return 0;
    }

    gem5::Tick delayResp(gem5::PacketPtr packet) override {
        const auto read = due.extract(packet);
        return read ? excess(read.mapped(), now()) * machine.period : 0;
    }

    Machine &machine;
    Encryption &encryption;
    const u64 line_size;
    u64 skipped = 0; // cycles that the fast core has not waited, and that must leave no backlog
    u64 writes_taken = 0;
    std::map<gem5::PacketPtr, u64> due;
};

} // namespace teesim

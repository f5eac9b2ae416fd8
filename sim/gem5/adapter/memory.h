// Our parts of gem5's memory system: the devices, the encryption engine, and two hooks in caches.
#pragma once

#include "dev/io_device.hh"
#include "mem/cache/cache.hh"
#include "mem/cache/replacement_policies/base.hh"
#include "mem/mem_delay.hh"
#include "mem/packet_access.hh"
#include "params/Cache.hh"
#include "params/MemDelay.hh"

#include "sim/gem5/adapter/gem5.h"

namespace teesim {

class Devices final : public gem5::BasicPioDevice {
public:
    Devices(const Params &params, Machine &machine)
        : BasicPioDevice(params, machine.memory.range.base), machine(machine) {
        static_cast<Gem5 &>(machine.simulator).system = params.system;
    }

    void initState() override { machine.power_on(); }

    gem5::Tick read(gem5::PacketPtr packet) override {
        packet->setUintX(machine.board.read(packet->getAddr()), gem5::ByteOrder::little);
        packet->makeResponse();
        return pioDelay;
    }

    gem5::Tick write(gem5::PacketPtr packet) override {
        machine.board.write(packet->getAddr(), packet->getUintX(gem5::ByteOrder::little));
        packet->makeResponse();
        return pioDelay;
    }

private:
    Machine &machine;
};

class EngineDelay final : public gem5::MemDelay {
public:
    EngineDelay(const gem5::MemDelayParams &params, Machine &machine)
        // NOLINTNEXTLINE(bugprone-unchecked-optional-access): system.py makes none without one
        : MemDelay(params), machine(machine), engine(*machine.engine) {
        reqQueue.disableSanityCheck();
        respQueue.disableSanityCheck();
    }

private:
    gem5::Tick delayReq(gem5::PacketPtr packet) override {
        if (!packet->isWrite() && !packet->isRead())
            return 0;
        const Access access = packet->isWrite() ? Access::Store : Access::Load;
        const u64 cycles =
            engine.access(packet->getAddr(), access, machine.now(), machine.detailed);
        if (machine.detailed && access == Access::Load)
            due[packet] = machine.now() + cycles;
        return 0;
    }

    gem5::Tick delayResp(gem5::PacketPtr packet) override {
        const auto read = due.extract(packet);
        return read ? excess(read.mapped(), machine.now()) * machine.settings.boot.period : 0;
    }

    Machine &machine;
    Engine &engine;
    std::map<gem5::PacketPtr, u64> due;
};

// A first-level cache beside a tweak cache.
class TweakedCache final : public gem5::Cache {
public:
    TweakedCache(const gem5::CacheParams &params, Hart &hart) : Cache(params), hart(hart) {
        thread_of(hart).caches.emplace_back(std::bind_front(&TweakedCache::evict, this));
    }

private:
    void recvTimingResp(gem5::PacketPtr packet) override {
        const u64 address = packet->getAddr();
        Cache::recvTimingResp(packet);
        hart.note_fill(address);
    }

    // A hit has its entry already, so it may pass for a fill.
    gem5::Tick recvAtomic(gem5::PacketPtr packet) override {
        const gem5::Tick latency = Cache::recvAtomic(packet);
        hart.note_fill(packet->getAddr());
        return latency;
    }

    // A line that is waiting for the right to write has to stay.
    void evict(const std::function<bool(u64)> &chosen) {
        tags->forEachBlk([&](gem5::CacheBlk &line) {
            if (!line.isValid() || writeBuffer.isFull())
                return;
            const u64 address = regenerateBlkAddr(&line);
            if (mshrQueue.findMatch(address, false) || !chosen(address))
                return;
            gem5::PacketList leaving;
            BaseCache::evictBlock(&line, leaving);
            system->isTimingMode() ? doWritebacks(leaving, clockEdge())
                                   : doWritebacksAtomic(leaving);
        });
    }

    Hart &hart;
};

// A replacement policy of models/replacement.h, in one of gem5's caches.
class Replacement final : public gem5::replacement_policy::Base {
public:
    Replacement(const Params &params, const Settings &settings, const std::string &policy,
                const ReplacementPolicy::Shape &shape)
        : Base(params), replacer(Replacer::make(settings, policy, shape)), ways(shape.ways),
          line_size(settings.cache.line) {}

private:
    using Data = std::shared_ptr<gem5::replacement_policy::ReplacementData>;
    struct Way : Data::element_type {
        Replacer::Use use{};
        bool valid = false;
    };

    static Way &way_of(const Data &data) { return static_cast<Way &>(*data); }

    // gem5 asks for each set's ways in turn.
    Data instantiateEntry() override {
        const auto way = std::make_shared<Way>();
        way->use = {made / ways, made % ways, 0};
        ++made;
        return way;
    }
    void invalidate(const Data &data) override { way_of(data).valid = false; }
    void touch(const Data &data) const override { replacer->use(way_of(data).use, false); }
    void reset(const Data &data, const gem5::PacketPtr packet) override {
        way_of(data).use.tag = packet->getAddr() / line_size;
        reset(data);
    }
    void reset(const Data &data) const override {
        way_of(data).valid = true;
        replacer->use(way_of(data).use, true);
    }
    gem5::ReplaceableEntry *getVictim(const gem5::ReplacementCandidates &set) const override {
        for (gem5::ReplaceableEntry *each : set)
            if (!way_of(each->replacementData).valid && !replacer->ignores_free_ways)
                return each;
        return set[replacer->victim(set[0]->getSet())];
    }

    const std::unique_ptr<Replacer> replacer;
    const unsigned ways;
    const u64 line_size;
    unsigned made = 0;
};

} // namespace teesim

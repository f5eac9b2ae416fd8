// The time of a hart's TLB refills. The models have each outcome at once. The reads that they made
// then go through gem5's caches, one after another, before the core hears of it.
#pragma once

#include <deque>

#include "mem/port.hh"

#include "sim/gem5/machine.h"

namespace teesim {

class Refills final : public gem5::SimObject {
public:
    Refills(const gem5::SimObjectParams &params, Hart &hart)
        : SimObject(params), hart(hart), port(*this) {
        hart.refills = this;
    }

    gem5::Port &getPort(const std::string &, gem5::PortID) override { return port; }
    void init() override { requestor = hart.machine.system->getRequestorId(this); }
    gem5::DrainState drain() override {
        return queue.empty() ? gem5::DrainState::Drained : gem5::DrainState::Draining;
    }

    // The TLB has the page already, but an access to it still has to wait.
    bool is_refilling(u64 address) const {
        return std::ranges::any_of(queue,
                                   [=](const Refill &each) { return each.page.holds(address); });
    }

    void add(u64 address, Hart::Delay delay, std::function<void()> finish) {
        queue.push_back({Range::around(address, page_shift), std::move(delay), std::move(finish)});
        if (queue.size() == 1)
            begin();
    }

    // For the fast core, which only warms the caches.
    void read_at_once(const Hart::Delay &delay) {
        for (const u64 address : delay.reads)
            port.sendAtomic(std::unique_ptr<gem5::Packet>(packet_for(address)).get());
    }

private:
    struct Refill {
        Range page;
        Hart::Delay delay;
        std::function<void()> finish;
        size_t reads_made = 0;
    };

    struct ReadPort final : gem5::RequestPort {
        explicit ReadPort(Refills &owner) : RequestPort(owner.name() + ".port"), owner(owner) {}

        void send(gem5::PacketPtr packet) { refused = sendTimingReq(packet) ? nullptr : packet; }
        void recvReqRetry() override { send(refused); }
        bool recvTimingResp(gem5::PacketPtr packet) override {
            delete packet;
            owner.schedule(owner.next_step, gem5::curTick());
            return true;
        }

        Refills &owner;
        gem5::PacketPtr refused = nullptr;
    };

    gem5::PacketPtr packet_for(u64 address) const {
        const auto request = std::make_shared<gem5::Request>(address, sizeof(u64),
                                                             gem5::Request::PHYSICAL, requestor);
        gem5::PacketPtr packet = gem5::Packet::createRead(request);
        packet->allocate();
        return packet;
    }

    void begin() {
        schedule(next_step, gem5::curTick() + queue.front().delay.cycles * hart.machine.period);
    }

    void step() {
        Refill &first = queue.front();
        if (first.reads_made < first.delay.reads.size())
            return port.send(packet_for(first.delay.reads[first.reads_made++]));
        const std::function<void()> finish = std::move(first.finish);
        queue.pop_front();
        if (!queue.empty())
            begin();
        finish();
        if (queue.empty() && drainState() == gem5::DrainState::Draining)
            signalDrainDone();
    }

    Hart &hart;
    ReadPort port;
    gem5::RequestorID requestor = 0;
    std::deque<Refill> queue;
    gem5::EventFunctionWrapper next_step{[this] { step(); }, "refill"};
};

} // namespace teesim

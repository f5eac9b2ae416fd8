// The time of a hart's TLB refills. The models have each outcome at once. The reads that they made
// then go through gem5's caches, one after another, before the core hears of it. Only those that
// read take one of the walker's turns.
#pragma once

#include <deque>
#include <list>

#include "mem/port.hh"

#include "sim/gem5/adapter/gem5.h"

namespace teesim {

class Refills final : public gem5::SimObject {
public:
    Refills(const gem5::SimObjectParams &params, Hart &hart)
        : SimObject(params), hart(hart), port(*this) {
        thread_of(hart).refills = this;
    }

    gem5::Port &getPort(const std::string &, gem5::PortID) override { return port; }
    void init() override {
        requestor = static_cast<Gem5 &>(hart.machine.simulator).system->getRequestorId(this);
    }
    gem5::DrainState drain() override {
        return refills.empty() ? gem5::DrainState::Drained : gem5::DrainState::Draining;
    }

    // The TLB has the page already, but an access to it still has to wait.
    bool is_refilling(u64 address) { return refill_of(address) != refills.end(); }

    void add(u64 address, Hart::Delay delay, std::function<void()> finish) {
        if (const auto earlier = refill_of(address); earlier != refills.end())
            return earlier->accesses.push_back(std::move(finish));
        refills.push_back(
            {Range::around(address, page_shift), std::move(delay), {std::move(finish)}});
        const Place added = std::prev(refills.end());
        if (!added->delay.reads.empty() && ++walks > hart.machine.settings.walker.requests)
            waiting.push_back(added);
        else
            step_after(added, added->delay.cycles);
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
        std::vector<std::function<void()>> accesses; // to finish
        size_t reads_made = 0;
    };
    using Place = std::list<Refill>::iterator;

    struct ReadPort final : gem5::RequestPort {
        explicit ReadPort(Refills &owner) : RequestPort(owner.name() + ".port"), owner(owner) {}

        void send(gem5::PacketPtr packet, Place refill) {
            readers.emplace(packet, refill);
            unsent.push_back(packet);
            if (unsent.size() == 1)
                recvReqRetry();
        }
        void recvReqRetry() override {
            while (!unsent.empty() && sendTimingReq(unsent.front()))
                unsent.pop_front();
        }
        bool recvTimingResp(gem5::PacketPtr packet) override {
            owner.step_after(readers.extract(packet).mapped(), 0);
            delete packet;
            return true;
        }

        Refills &owner;
        std::deque<gem5::PacketPtr> unsent;
        std::map<gem5::PacketPtr, Place> readers;
    };

    Place refill_of(u64 address) {
        return std::ranges::find_if(refills,
                                    [=](const Refill &each) { return each.page.holds(address); });
    }

    gem5::PacketPtr packet_for(u64 address) const {
        const auto request = std::make_shared<gem5::Request>(address, sizeof(u64),
                                                             gem5::Request::PHYSICAL, requestor);
        gem5::PacketPtr packet = gem5::Packet::createRead(request);
        packet->allocate();
        return packet;
    }

    void step_after(Place refill, u64 cycles) {
        constexpr bool deletes_itself = true;
        schedule(new gem5::EventFunctionWrapper([this, refill] { step(refill); }, "refill",
                                                deletes_itself),
                 gem5::curTick() + cycles * hart.machine.settings.boot.period);
    }

    void step(Place refill) {
        if (refill->reads_made < refill->delay.reads.size())
            return port.send(packet_for(refill->delay.reads[refill->reads_made++]), refill);
        const Refill done = std::move(*refill);
        refills.erase(refill);
        if (done.reads_made && walks-- > hart.machine.settings.walker.requests) {
            step_after(waiting.front(), waiting.front()->delay.cycles);
            waiting.pop_front();
        }
        for (const auto &finish : done.accesses)
            finish();
        if (refills.empty() && drainState() == gem5::DrainState::Draining)
            signalDrainDone();
    }

    Hart &hart;
    ReadPort port;
    gem5::RequestorID requestor = 0;
    std::list<Refill> refills;
    std::deque<Place> waiting; // for the walker
    u64 walks = 0;             // with those
};

} // namespace teesim

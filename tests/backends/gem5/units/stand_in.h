// Stands in for gem5. It runs no instructions: a test makes the calls that a core would.
#pragma once

#include <set>

#include "models/support/lazy_array.h"
#include "sim/gem5/machine.h"
#include "tests/models/units/machine.h"

namespace teesim {

struct StandInThread final : Thread {
    void start(const Start &given) override { state = given; }
    Mode mode() const override { return {state.privilege, 0, 0}; }
    u64 read_register(unsigned index) const override { return state.registers[index]; }
    u64 read_csr(u16) const override { return 0; }
    bool has_csr(u16) const override { return false; }
    u64 instructions() const override { return 0; }
    void set_interrupt(Interrupt line, bool is_raised) override {
        is_raised ? void(raised.insert(line)) : void(raised.erase(line));
    }
    void evict(const std::function<bool(u64)> &chosen) override { std::erase_if(cached, chosen); }

    Start state{0};
    std::set<Interrupt> raised;
    std::set<u64> cached; // the addresses of lines
};

struct StandIn final : Simulator {
    u64 now() const override { return cycle; }
    void after(u64 cycles, std::function<void()> event) override {
        events.emplace(cycle + cycles, std::move(event));
    }
    void pause() override {}
    Thread &thread(unsigned) override { return only; }
    void read(Range span, void *to) const override {
        std::memcpy(to, &bytes[span.base - ram_base], span.size);
    }
    void write(Range span, const void *from) override {
        std::memcpy(&bytes[span.base - ram_base], from, span.size);
    }
    u8 *ram() const override { return &bytes[0]; }

    void run_to(u64 end) {
        while (!events.empty() && events.begin()->first <= end) {
            const auto next = events.extract(events.begin());
            cycle = next.key();
            next.mapped()();
        }
        cycle = end;
    }

    StandInThread only;
    LazyArray<u8> bytes{ram_size};
    std::multimap<u64, std::function<void()>> events;
    u64 cycle = 0;
};

} // namespace teesim

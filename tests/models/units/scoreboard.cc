// A pipeline with a scoreboard, and the front end that runs ahead of it.
#include "models/core/pipeline.h"
#include "models/core/run_ahead.h"
#include "tests/models/units/machine.h"

namespace teesim {

namespace {

constexpr u64 rounds = 100, flush_cycles = 7;

Settings with_scoreboard() {
    Settings settings = small_machine();
    settings.core.scoreboard = true;
    settings.core.width = settings.core.csr_read_cycles = settings.branch.decode_cycles = 1;
    settings.core.load_cycles = 3;
    settings.core.multiply_cycles = 2;
    settings.core.csr_write_cycles = settings.core.fence_cycles = flush_cycles;
    settings.fetch.bytes = 4;
    settings.fetch.queue = 5;
    settings.branch.counters = settings.branch.targets = settings.branch.indirect_targets = 4;
    settings.branch.return_stack = 2;
    return settings;
}

// Of one round, once it has settled.
u64 cycles_of_round(std::initializer_list<Operation> round, Redirect after = Redirect::None) {
    const Pipeline pipeline(with_scoreboard());
    PipelineState state;
    u64 cycles = 0;
    for (u64 count = 0; count < rounds; ++count) {
        cycles = 0;
        for (const Operation &operation : round)
            cycles += operation.kind < Kind::Alone ? pipeline.issue(state, operation)
                                                   : pipeline.issue_alone(state, operation) +
                                                         pipeline.cycles_alone(operation);
        cycles += pipeline.redirect(state, after);
    }
    return cycles;
}

struct FrontEnd {
    // The wait for the line that holds `physical`.
    u64 fetch(u64 physical, u64 index) {
        const u32 wait = ahead.miss(l1i.access_line(physical / line_size, false), physical, index);
        clock.tick(wait);
        return wait;
    }

    const Settings settings = with_scoreboard();
    Clock clock{1000};
    SharedLevels shared{settings};
    FirstLevel l1i{settings, settings.l1i, shared, clock},
        l1d{settings, settings.l1d, shared, clock};
    RunAhead ahead{settings, l1i, l1d, clock};
};

} // namespace

TEST_CASE("scoreboard: a write waits until the register's last writer commits") {
    CHECK(cycles_of_round({{Kind::Alu, 1}, {Kind::Alu, 2}}) == 2);
    CHECK(cycles_of_round({{Kind::Alu, 1}}) == 2);
    CHECK(cycles_of_round({{Kind::Load, 1}}) == 3 + 1);
}

TEST_CASE("scoreboard: nothing commits ahead of an older load") {
    const Operation load{Kind::Load, 1}, add{Kind::Alu, 2};
    CHECK(cycles_of_round({load, add, add}) == 3 + 1 + 1);
}

TEST_CASE("scoreboard: only a multiply follows a multiply at once") {
    CHECK(cycles_of_round({{Kind::Multiply}, {Kind::Multiply}}) == 2);
    CHECK(cycles_of_round({{Kind::Multiply}, {Kind::Alu}}) == 3);
}

TEST_CASE("scoreboard: a CSR holds up the ALU until it commits, and not a store") {
    const Operation read{Kind::Alone, 1};
    CHECK(cycles_of_round({read, {Kind::Alu}}) == 3);
    CHECK(cycles_of_round({read, {Kind::Alu, 0, {1}}}) == 4);
    CHECK(cycles_of_round({read, {Kind::Store}, read, {Kind::Store}}) == 2 + 3);
}

TEST_CASE("scoreboard: a flush waits for its commit, and fence.i for each set") {
    CHECK(cycles_of_round({{Kind::CsrWrite}}) == flush_cycles);
    CHECK(cycles_of_round({{Kind::Load, 1}, {Kind::CsrWrite}}) == 3 + flush_cycles);
    CHECK(cycles_of_round({{Kind::FetchFence}}) == flush_cycles + 4096 / 4 / line_size);
}

TEST_CASE("scoreboard: a taken branch costs a fetch, unless the core has had to wait") {
    const Operation add{Kind::Alu, 1}, branch{Kind::Branch};
    CHECK(cycles_of_round({add, branch}, Redirect::Predicted) == 3);
    CHECK(cycles_of_round({add, add, branch}, Redirect::Predicted) == 4);
}

TEST_CASE("scoreboard: its return stack has nothing to say once it is empty") {
    Predictor predictor(with_scoreboard());
    for (unsigned depth = 0; depth < 3; ++depth)
        predictor.call(64);
    CHECK(predictor.return_to(0, 64) == Redirect::Predicted);
    CHECK(predictor.return_to(0, 64) == Redirect::Predicted);
    CHECK(predictor.return_to(0, 64) == Redirect::Mispredicted);
}

TEST_CASE("run-ahead: the next line's miss overlaps with the instructions of this one") {
    FrontEnd front;
    CHECK(front.fetch(line_size - 16, 0) == dram_latency);
    front.clock.tick(20);
    CHECK(front.fetch(line_size, 4) == 4 + 1 + dram_latency - 20);
    front.ahead.restart();
    front.clock.tick(20);
    CHECK(front.fetch(2 * line_size, 8) == dram_latency);
}

TEST_CASE("run-ahead: a line that is fetched in vain is kept only behind a long wait for data") {
    FrontEnd front;
    CHECK(front.ahead.miss_in_vain(7, 3, 1) == dram_latency - 3);
    CHECK(!front.l1i.cache.touch(7));
    front.l1d.latest_wait = {front.clock.now(), dram_latency};
    front.clock.tick(dram_latency);
    CHECK(front.ahead.miss_in_vain(8, 3, 8) == dram_latency - 3); // more than its queue holds
    CHECK(front.ahead.miss_in_vain(7, 3, 1) == 0);
    CHECK(front.l1i.cache.touch(7));
}

} // namespace teesim

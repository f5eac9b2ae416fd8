// The predictor, and in-order and out-of-order timing through the interface that they share.
#include "models/core/timing.h"
#include "tests/models/units/machine.h"

namespace teesim {

namespace {

constexpr u64 load_cycles = 3, multiply_cycles = 4, mispredict_cycles = 6, miss_cycles = 100;
constexpr u64 count = 120;
constexpr Operation independent_add{Kind::Alu, 1}, dependent_add{Kind::Alu, 1, {1}};

Settings core_of(u64 width, u64 window) {
    Settings settings = small_machine();
    settings.core.width = settings.core.integer_units = width;
    settings.core.window = settings.core.load_queue = settings.core.store_queue = window;
    settings.core.memory_units = settings.core.multiply_units = settings.fpu.units = 1;
    settings.core.load_cycles = load_cycles;
    settings.core.multiply_cycles = multiply_cycles;
    settings.branch.mispredict_cycles = mispredict_cycles;
    settings.branch.counters = settings.branch.targets = settings.branch.indirect_targets = 64;
    settings.branch.return_stack = 4;
    return settings;
}

struct TimedCore {
    explicit TimedCore(const Settings &settings)
        : pipeline(settings), timing(CoreTiming::make(settings, pipeline, clock)) {}

    TimedCore &run(Operation operation, u64 times, Redirect redirect = Redirect::None) {
        for (; times > 0; --times) {
            executing(*timing, operation, [] { return 0; });
            timing->retire(operation, 0, redirect);
        }
        return *this;
    }
    TimedCore &miss_into(u8 reg) { // on a line of its own
        const Operation load{Kind::Load, reg};
        executing(*timing, load, [&] {
            timing->await_data(reg, reg, miss_cycles);
            return 0;
        });
        timing->retire(load, reg * line_size, Redirect::None);
        return *this;
    }
    u64 cycles() {
        timing->drain();
        return clock.now();
    }

    Clock clock;
    const Pipeline pipeline;
    const std::unique_ptr<CoreTiming> timing;
};

u64 late_mispredictions_of_period_3(u64 history_bits) {
    Settings settings = core_of(1, 0);
    settings.branch.history_bits = history_bits;
    Predictor predictor(settings);
    u64 wrong = 0;
    for (u64 turn = 0; turn < 2 * count; ++turn)
        wrong += predictor.branch(0x100, 4, turn % 3) == Redirect::Mispredicted && turn >= count;
    return wrong;
}

} // namespace

TEST_CASE("predictor: it learns a loop's exit only with enough history") {
    CHECK(late_mispredictions_of_period_3(0) == count / 3);
    CHECK(late_mispredictions_of_period_3(2) == 0);
}

TEST_CASE("predictor: returns beyond the depth of its stack are mispredicted") {
    Predictor predictor(core_of(1, 0));
    for (u64 depth = 1; depth <= 7; ++depth)
        predictor.call(4 * depth);
    for (u64 depth = 7; depth >= 1; --depth)
        predictor.return_to(0x100, 4 * depth);
    CHECK(counter_of(predictor, "branch.mispredictions") == 7 - 4);
}

TEST_CASE("predictor: a jump's target comes from the decoder only the first time") {
    Predictor predictor(core_of(1, 0));
    CHECK(predictor.jump(0x100) == Redirect::Decoded);
    CHECK(predictor.jump(0x100) == Redirect::Predicted);
}

TEST_CASE("both cores: independent work goes at the width and a chain at its latency") {
    for (const u64 window : {0, 32}) {
        CAPTURE(window);
        const Settings settings = core_of(2, window);
        const auto each = [&](Operation operation) {
            return TimedCore(settings).run(operation, 2 * count).cycles() -
                   TimedCore(settings).run(operation, count).cycles();
        };
        CHECK(each(independent_add) == count / 2);
        CHECK(each(dependent_add) == count);
        CHECK(each({Kind::Load, 1}) == count); // there is one memory pipe
        CHECK(each({Kind::Load, 1, {1}}) == count * load_cycles);
        CHECK(each({Kind::Multiply, 1, {1}}) == count * multiply_cycles);
    }
}

TEST_CASE("pipeline: a misprediction costs its bubbles") {
    TimedCore core(core_of(2, 0));
    core.run({Kind::Branch}, count, Redirect::Mispredicted);
    CHECK(core.cycles() == count * (1 + mispredict_cycles));
    CHECK(core.clock.lost_to(Stall::Branch) == count * mispredict_cycles);
}

TEST_CASE("pipeline: a divide goes by the bits of its quotient") {
    Settings settings = core_of(1, 0);
    settings.core.divide_bits = 2;
    CHECK(Pipeline(settings).divide_cycles(u64{1} << 40, 1 << 10) == 30 / 2);
    CHECK(Pipeline(settings).divide_cycles(1, 1 << 10) == 0);
}

TEST_CASE("pipeline: two misses overlap only if loads do not block") {
    for (const bool blocking : {true, false}) {
        Settings settings = core_of(1, 0);
        settings.l1d.blocking_loads = blocking;
        CHECK(TimedCore(settings).miss_into(2).miss_into(3).cycles() / miss_cycles == 1 + blocking);
    }
}

TEST_CASE("window: two misses overlap only if both fit in it") {
    const auto misses_waited_for = [](u64 between) {
        TimedCore core(core_of(2, 16));
        return core.miss_into(2).run(independent_add, between).miss_into(3).cycles() / miss_cycles;
    };
    CHECK(misses_waited_for(14) == 1);
    CHECK(misses_waited_for(15) == 2);
}

} // namespace teesim

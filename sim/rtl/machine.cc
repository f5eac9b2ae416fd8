#include "sim/rtl/machine.h"

#include "sim/common/htif.h"

namespace teesim {

namespace {

constexpr u64 reset_cycles = 16;
// More than it takes to climb through every handler from user to machine mode.
constexpr u64 longest_trap_row = 16;
// A core in wfi has settled after this long, and an interrupt has reached it.
constexpr u64 settling_cycles = 200;
// No instruction takes this long, even if it flushes a cache to the slowest DRAM.
constexpr u64 most_misses_in_instruction = 4096, slowest_hit = 100;

} // namespace

Machine::Machine(const Settings &settings)
    : board(settings, clock), settings(settings), ports{Port(board), Port(board)},
      measurement(
          settings, [this] { return totals(); },
          {board.ram,
           [this](Range span, void *to) { std::memcpy(to, board.at(span.base), span.size); },
           nullptr, nullptr}),
      pc(settings.boot.entry) {
    measurement.activities.add_hart(clock, owners);
    board.console.on_print = [this](char character) {
        measurement.region.note_character(character);
    };
}

std::string Machine::run() {
    to.reset = true;
    for (u64 cycle = 0; cycle < reset_cycles; ++cycle)
        core.tick(to);
    to.reset = false;
    for (;;) {
        const FromCore &from = core.tick(to);
        if (from.refusal) {
            pc = from.trap_pc;
            return "refusal " + std::to_string(from.refusal);
        }
        run_cycle(from);
        if (const char *reason = ending(from))
            return reason;
    }
}

void Machine::run_cycle(const FromCore &from) {
    for (unsigned port = 0; port < ports.size(); ++port)
        ports[port].serve(from.ports[port], to.ports[port], clock.now());
    if (from.store.strobes)
        board.write(from.store.address, from.store.data, from.store.strobes);

    ++quiet_cycles;
    to.skipped = 0;
    from.asleep ? sleep(from) : clock.tick(1);
    to.timer_interrupt = clock.now() >= board.alarm;
    to.software_interrupt = board.software_interrupt;

    for (const Retired &retired : from.retired)
        if (retired.valid)
            retire(retired, from);
    if (from.trap)
        take_trap(from);
    settle_marks(from);
    measurement.follow(clock.now());
    for (const auto &[name, count] : event_names)
        events.*count += from.events.*count;
}

// The cycle at which the timer interrupts: in the past if it does already, or Board::never.
u64 Machine::alarm(const FromCore &from) const {
    if (!from.timer_ticks)
        return board.alarm;
    return std::min(clock.now() + board.cycle_of(from.timer_ticks), Board::never);
}

// Nothing but the timer can wake the core, so the bench goes on to just before that.
void Machine::sleep(const FromCore &from) {
    const u64 due = alarm(from), limit = settings.limit.seconds;
    if (quiet_cycles > settling_cycles && due != Board::never && ports_are_idle()) {
        const u64 tick = board.cycle_of(1), until = limit ? std::min(due, limit) : due;
        to.skipped = excess(until, clock.now() + 2 * tick) / tick * tick;
    }
    if (due != Board::never && due > clock.now() && quiet_cycles > settling_cycles)
        quiet_cycles = 0;
    clock.stall(Stall::Idle, 1 + to.skipped);
}

const char *Machine::ending(const FromCore &from) {
    const auto &limit = settings.limit;
    const u64 tohost = settings.boot.tohost;
    if (const u64 request = board.ram.holds(tohost) ? board.read(tohost).value_or(0) : 0) {
        board.exit_code = Htif::exit_code_in(request);
        if (!board.exit_code) // the core's cache would hide any answer
            return "htif";
    }
    if (board.exit_code)
        return "exit";
    if (replay.over())
        return "replayed";
    if (trap_row > longest_trap_row)
        return "trap-loop";
    if (measurement.region.ends_run())
        return "roi.stop";
    if (limit.instructions && instructions >= limit.instructions)
        return "limit.instructions";
    if (limit.seconds && clock.now() >= limit.seconds)
        return "limit.seconds";
    if (from.asleep && quiet_cycles > 2 * settling_cycles && ports_are_idle())
        return "asleep";
    if (quiet_cycles > most_misses_in_instruction * (slowest_hit + board.dram.latency))
        return "stalled";
    if (!limit.stuck || !spin || clock.now() - spin->since < limit.stuck ||
        !measurement.alarms.empty())
        return nullptr;
    // Our host ticks for ever, and its programs' timers are marked.
    const bool awaits_timer = alarm(from) > clock.now() && alarm(from) != Board::never;
    return awaits_timer && !settings.boot.built_in_host ? nullptr : "limit.stuck";
}

} // namespace teesim

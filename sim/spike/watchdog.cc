#include "sim/spike/watchdog.h"

#include <string_view>
#include <utility>

namespace teesim {

namespace {

u64 hash(const void *bytes, u64 size) {
    return std::hash<std::string_view>{}({static_cast<const char *>(bytes), size});
}

} // namespace

bool Alarms::may_interrupt(const Hart &hart) const {
    return any_set() || (!all_are_marked && hart.core.timer_enabled() &&
                         hart.timer_due().value_or(0) > hart.clock.now());
}

u64 hash_registers(const Hart &hart) {
    return hart.core.pc ^ hash(hart.core.x, 32 * sizeof(u64)) ^ hash(hart.core.f, 64 * sizeof(u64));
}

// While nothing misses, every store lands in one of these lines.
u64 hash_memory(const Hart &hart) {
    const unsigned shift = hart.l1d.line_shift;
    u64 sum = hart.l1d.misses;
    for (const Line line : hart.l1d.cache.lines())
        if (line != no_line)
            sum = sum * 31 + hash(hart.ram.at(u64{line} << shift), u64{1} << shift);
    return sum;
}

void Watchdog::note_progress() {
    const bool retired = looks && left_monitor_at && *left_monitor_at != hart.instructions;
    if (!own_monitor || retired || std::exchange(misses, hart.l1d.misses) != hart.l1d.misses)
        progressed = true;
    const bool below = hart.fetch_context.privilege != Privilege::Machine;
    left_monitor_at = below ? std::optional(hart.instructions) : std::nullopt;
}

bool Watchdog::finds_stuck(const Alarms &alarms) {
    if (hart.clock.now() < due)
        return false;
    note_progress();
    const u64 registers = hash_registers(hart);
    if (looks++ == 0) {
        first_registers = least_registers = registers;
        first_memory = hash_memory(hart);
        return false;
    }
    least_registers = std::min(least_registers, registers);
    if (registers == first_registers) {
        if (hash_memory(hart) == first_memory)
            return end_probe(alarms.may_interrupt(hart) ? std::nullopt
                                                        : std::optional(least_registers));
        ++returns;
    }
    return (looks == most_looks || returns == most_returns) && end_probe(std::nullopt);
}

bool Watchdog::end_probe(std::optional<u64> cycle) {
    repeats = cycle && cycle == previous_cycle ? repeats + 1 : 0;
    previous_cycle = cycle;
    idle_probes = std::exchange(progressed, false) ? 0 : idle_probes + 1;
    looks = returns = 0;
    due = hart.clock.now() + interval;
    return last_found_stuck();
}

} // namespace teesim

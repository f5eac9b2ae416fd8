#include "sim/spike/attribution.h"

namespace teesim {

Totals Totals::since(const Totals &earlier) const {
    Totals span{cycles - earlier.cycles, instructions - earlier.instructions, breakdown, counters};
    for (const auto &[name, value] : earlier.breakdown)
        span.breakdown[name] -= value;
    for (const auto &[name, value] : earlier.counters)
        span.counters[name] -= value;
    return span;
}

void Attribution::account_until(u64 now) {
    if (first_creation)
        phases[phase] += now - accounted;
    const auto running = enclaves.find(domain);
    if (running != enclaves.end() && running->second.phase == PHASE_RUN)
        running->second.cpu_cycles += now - accounted;
    accounted = now;
}

void Attribution::begin_phase(u64 id, u64 next, const Totals &now) {
    const auto known = enclaves.find(id);
    const bool unused = known == enclaves.end() || known->second.phase == PHASE_DONE;
    const bool in_order = unused ? next == PHASE_CREATE : next > known->second.phase;
    if (id == MARK_HOST || id > MARK_MAX_ENCLAVE || next > PHASE_DONE || !in_order)
        return;
    account_until(now.cycles);
    if (!first_creation)
        first_creation = now;

    Enclave &enclave = enclaves[id];
    if (enclave.phase == PHASE_RUN)
        enclave.completed = now.cycles - first_creation->cycles;
    enclave.phase = next;
    alive += next == PHASE_CREATE;
    if (next != PHASE_DONE)
        phase = next;
    else if (--alive == 0)
        last_destruction = now;
}

void Attribution::switch_domain(u64 next, u64 now) {
    if (alive > 0)
        account_until(now);
    domain = next;
    const auto entered = enclaves.find(next);
    if (entered != enclaves.end() && entered->second.phase != PHASE_DONE)
        phase = entered->second.phase;
}

Totals Attribution::close_window(const Totals &end) {
    if (!first_creation) {
        phases[PHASE_RUN] = end.cycles;
        return end;
    }
    const Totals start = *first_creation;
    if (alive == 0 && last_destruction)
        return last_destruction->since(start);
    account_until(end.cycles);
    return end.since(start);
}

} // namespace teesim

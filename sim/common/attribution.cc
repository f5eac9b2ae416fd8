#include "sim/common/attribution.h"

#include <algorithm>

namespace teesim {

Attribution::Enclave *Attribution::running_on(const Seat &seat) {
    const auto found = enclaves.find(seat.domain);
    return found != enclaves.end() && found->second.phase == PHASE_RUN ? &found->second : nullptr;
}

void Attribution::account_phases(u64 now) {
    const bool any_runs =
        std::ranges::any_of(seats, [this](const Seat &seat) { return running_on(seat); });
    if (first_creation)
        phases[any_runs ? PHASE_RUN : phase] += now - accounted;
    accounted = now;
}

void Attribution::account_cpu(Seat &seat, u64 cycle) {
    if (Enclave *enclave = running_on(seat))
        enclave->cpu_cycles += excess(cycle, seat.accounted);
    seat.accounted = cycle;
}

void Attribution::begin_phase(unsigned hart, u64 cycle, u64 id, u64 next, u64 now,
                              const std::function<Totals()> &totals) {
    const auto known = enclaves.find(id);
    const bool unused = known == enclaves.end() || known->second.phase == PHASE_DONE;
    const bool in_order = unused ? next == PHASE_CREATE : next > known->second.phase;
    if (id == MARK_HOST || id > MARK_MAX_ENCLAVE || next > PHASE_DONE || !in_order)
        return;
    account_phases(now);
    account_cpu(seats[hart], cycle);
    for (Seat &seat : seats) // the enclave's other threads
        if (&seat != &seats[hart] && seat.domain == id)
            account_cpu(seat, std::max(now, seat.accounted));
    if (!first_creation)
        first_creation = totals();

    Enclave &enclave = enclaves[id];
    if (enclave.phase == PHASE_RUN)
        enclave.completed = now - first_creation->cycles;
    enclave.phase = next;
    alive += next == PHASE_CREATE;
    if (next != PHASE_DONE)
        phase = next;
    else if (--alive == 0)
        last_destruction = totals();
}

void Attribution::switch_domain(unsigned hart, u64 cycle, u64 next, u64 now) {
    if (alive > 0)
        account_phases(now);
    account_cpu(seats[hart], cycle);
    seats[hart].domain = next;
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
    account_phases(end.cycles);
    for (Seat &seat : seats)
        account_cpu(seat, end.cycles);
    return end.since(start);
}

} // namespace teesim

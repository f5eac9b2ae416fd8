#include "sim/common/attribution.h"

#include <algorithm>
#include <utility>

namespace teesim {

Attribution::Enclave *Attribution::running_on(const HartState &state) {
    const auto found = enclaves.find(state.domain);
    return found != enclaves.end() && found->second.phase == PHASE_RUN ? &found->second : nullptr;
}

void Attribution::account_phases(u64 now) {
    bool any_runs = false, any_sets_up = false;
    for (const HartState &state : harts)
        if (running_on(state))
            (state.open[CHORE_SETUP] ? any_sets_up : any_runs) = true;
    if (!any_runs && phase == PHASE_CREATE) // see switch_domain()
        any_sets_up |= std::any_of(paused.begin(), paused.end(), [this](const auto &thread) {
            return thread.second[CHORE_SETUP] && enclaves[thread.first].phase == PHASE_RUN;
        });
    const u64 spent = first_creation ? now - accounted : 0;
    phases[any_runs ? PHASE_RUN : any_sets_up ? PHASE_CREATE : phase] += spent;
    late_setup += any_sets_up && !any_runs ? spent : 0;
    accounted = now;
}

void Attribution::account_cpu(HartState &state, u64 cycle) {
    const u64 spent = excess(cycle, std::exchange(state.accounted, cycle));
    if (Enclave *enclave = running_on(state); enclave && !state.open[CHORE_SETUP])
        enclave->cpu_cycles += spent;
    if (state.open[CHORE_SCRUBBING])
        scrubbing += spent;
    else if (state.open[CHORE_ZEROING])
        zeroing += spent;
}

void Attribution::note_chore(unsigned hart, u64 cycle, u64 chore, bool begins, u64 now) {
    if (chore >= CHORES)
        return;
    if (alive > 0)
        account_phases(now);
    account_cpu(harts[hart], cycle);
    u64 &depth = harts[hart].open[chore];
    if (begins || depth)
        depth += begins ? 1 : -1;
    else // another thread of its domain has been given the chore: see switch_domain()
        for (HartState &state : harts)
            if (state.domain == harts[hart].domain)
                state.open[chore] = 0;
}

void Attribution::report(Totals &totals) const {
    totals.late_setup = late_setup;
    totals.counters["memory.zeroing_cycles"] = zeroing;
    totals.counters["memory.scrubbing_cycles"] = scrubbing;
}

void Attribution::begin_phase(unsigned hart, u64 cycle, u64 id, u64 next, u64 now,
                              const std::function<Totals()> &totals) {
    const auto known = enclaves.find(id);
    const bool unused = known == enclaves.end() || known->second.phase == PHASE_DONE;
    const bool in_order = unused ? next == PHASE_CREATE : next > known->second.phase;
    if (id == MARK_HOST || id > MARK_MAX_ENCLAVE || next > PHASE_DONE || !in_order)
        return;
    account_phases(now);
    account_cpu(harts[hart], cycle);
    for (HartState &state : harts) // the enclave's other threads
        if (&state != &harts[hart] && state.domain == id)
            account_cpu(state, std::max(now, state.accounted));
    if (!first_creation)
        first_creation = totals();

    Enclave &enclave = enclaves[id];
    if (enclave.phase == PHASE_RUN)
        enclave.completed = now - first_creation->cycles;
    enclave.phase = next;
    if (next >= PHASE_DESTROY) { // it may have been ended in the middle of a chore
        paused.erase(id);
        if (harts[hart].domain == id)
            harts[hart].open = {};
    }
    alive += next == PHASE_CREATE;
    if (next != PHASE_DONE)
        phase = next;
    else if (--alive == 0)
        last_destruction = totals();
}

void Attribution::switch_domain(unsigned hart, u64 cycle, u64 next, u64 now) {
    if (alive > 0)
        account_phases(now);
    account_cpu(harts[hart], cycle);
    // Marks do not name threads, so the next one of a domain to get a hart takes up its chores.
    HartState &state = harts[hart];
    if (state.open != Chores{} && enclaves.contains(state.domain) &&
        enclaves[state.domain].phase < PHASE_DESTROY)
        paused.emplace(state.domain, state.open);
    if (running_on(state) && state.open[CHORE_SETUP]) // the host may have to fetch what it reads
        phase = PHASE_CREATE;
    state.domain = next;
    const auto resumed = paused.extract(next);
    state.open = resumed ? resumed.mapped() : Chores{};
    const auto entered = enclaves.find(next);
    if (entered != enclaves.end() && entered->second.phase != PHASE_DONE)
        phase = entered->second.phase;
}

Totals Attribution::close_window(const Totals &end) {
    if (!first_creation)
        return end.since(end);
    const Totals start = *first_creation;
    if (alive == 0 && last_destruction)
        return last_destruction->since(start);
    account_phases(end.cycles);
    for (HartState &state : harts)
        account_cpu(state, end.cycles);
    return end.since(start);
}

} // namespace teesim

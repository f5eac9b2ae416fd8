#include "sim/spike/harts.h"

#include "sim/spike/fast/fast_engine.h"

namespace teesim {

Harts::Harts(const Settings &settings, Board &board, Ram &ram, SharedLevels &shared)
    : code(std::make_unique<SharedCode>(ram)), quantum(settings.number("interleave.cycles")) {
    if (settings.flag("rvas.enabled") || settings.number("boot.injector"))
        seal_ram(settings, ram);
    for (unsigned id = 0; id < settings.number("harts"); ++id) {
        Seat &seat = seats.emplace_back(settings, board, ram, shared, id);
        if (seals)
            seat.hart.add_shield(settings, *seals);
        // The fast engine has no fetch of its own for each instruction.
        const bool reports_fetches =
            seat.hart.l1i.cache.reports_every_hit() || seat.hart.mmu.itlb.reports_every_hit();
        if (settings.text("engine") == "fast" && !reports_fetches)
            seat.engine = std::make_unique<FastEngine>(seat.hart, *code);
        else
            seat.engine = std::make_unique<ReferenceEngine>(seat.hart);
    }
    for (Seat &seat : seats)
        for (Seat &other : seats)
            if (&other != &seat)
                seat.hart.l1d.peers.push_back(&other.hart.l1d);
    current = &seats[0];
}

// A line's tweak is part of its tag, so the old copies no longer hit.
void Harts::seal_ram(const Settings &settings, const Ram &ram) {
    seals.emplace(ram.range, __builtin_ctzll(settings.number("cache.line")));
    seals->on_resealed = [this](Range line, bool page_was_uniform) {
        for (Seat &seat : seats) {
            for (FirstLevel *level : {&seat.hart.l1i, &seat.hart.l1d})
                level->cache.surrender(level->line_of(line.base), true);
            seat.hart.on_resealed(line, page_was_uniform);
        }
    };
}

Harts::~Harts() = default;

u64 Harts::ready_at(const Hart &hart) {
    if (!hart.core.waiting)
        return hart.clock.now();
    const std::optional<u64> due = hart.core.timer_enabled() ? hart.timer_due() : std::nullopt;
    return std::max(hart.clock.now(), due.value_or(never));
}

bool Harts::begin_turn(u64 latest) {
    Seat &next =
        *std::ranges::min_element(seats, {}, [](const Seat &seat) { return ready_at(seat.hart); });
    const u64 start = ready_at(next.hart);
    if (start >= never)
        return false;
    // The others may now store to the reserved address unseen.
    if (&next != current)
        current->hart.core.drop_reservation();
    current = &next;
    if (next.hart.core.waiting)
        next.hart.wake(std::min(start, latest));
    overtime = 0;
    plan_turn();
    return true;
}

u64 Harts::next_turn() const {
    u64 soonest = never;
    for (const Seat &seat : seats)
        soonest = std::min(soonest, ready_at(seat.hart));
    return soonest;
}

void Harts::plan_turn() {
    end_of_turn = never;
    for (const Seat &seat : seats)
        if (&seat != current)
            end_of_turn = std::min(end_of_turn, ready_at(seat.hart) + quantum);
}

void Harts::notice_interrupts(u64 cycle) {
    for (Seat &seat : seats)
        if (seat.hart.core.waiting && seat.hart.core.woken_by_device())
            seat.hart.wake(cycle);
    plan_turn();
}

// A loop of LR and SC that must succeed has at most 16 instructions, so it gets that long to.
bool Harts::turn_is_over() { return !current->hart.core.holds_reservation() || ++overtime > 16; }

bool Harts::others_are_stuck() const {
    return std::ranges::all_of(seats, [this](const Seat &seat) {
        return &seat == current || ready_at(seat.hart) >= never || seat.watchdog.last_found_stuck();
    });
}

u64 Harts::instructions() const {
    u64 sum = 0;
    for (const Seat &seat : seats)
        sum += seat.hart.instructions;
    return sum;
}

u64 Harts::busy() const {
    u64 sum = 0;
    for (const Seat &seat : seats)
        sum += busy_cycles(seat.hart.clock);
    return sum;
}

void Harts::report(Totals &totals) const {
    totals.instructions = instructions();
    for (const Seat &seat : seats) {
        const Hart &hart = seat.hart;
        Clock clock = hart.clock;
        if (hart.core.waiting)
            clock.stall_until(Stall::Idle, totals.cycles);
        for (const auto &[cause, cycles] : clock.breakdown())
            totals.breakdown[cause] += cycles;
        for (const auto &[name, count] : hart.counters())
            totals.counters[name] += count;
        hart.owners.report(clock, totals.owners);
    }
}

} // namespace teesim

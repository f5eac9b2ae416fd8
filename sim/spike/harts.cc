#include "sim/spike/harts.h"

#include "sim/spike/engines/fast/fast_engine.h"
#include "sim/spike/engines/reference_engine.h"

namespace teesim {

Harts::Harts(const Settings &settings, Board &board, Ram &ram, SharedLevels &shared)
    : ready(settings.harts), quantum(settings.interleave.cycles) {
    if (settings.rvas.enabled || settings.boot.injector)
        tag_ram(settings, ram);
    for (unsigned id = 0; id < settings.harts; ++id) {
        HartSlot &slot =
            slots.emplace_back(settings, board, ram, shared, tags ? &*tags : nullptr, id);
        if (settings.engine == EngineChoice::Fast && !settings.replay.most_work)
            slot.engine = make_fast_engine(slot.hart, slot.frame, code);
        if (!slot.engine)
            slot.engine = std::make_unique<ReferenceEngine>(slot.hart);
    }
    if (slots.size() > 1)
        for (HartSlot &slot : slots)
            slot.hart.l1d.keep_coherent();
    current = &slots[0];
}

// A line's tweak is part of its tag, so the old copies no longer hit.
void Harts::tag_ram(const Settings &settings, const Ram &ram) {
    tags.emplace(ram.range, __builtin_ctzll(settings.cache.line));
    tags->on_retagged = [this](Range line, bool page_was_uniform) {
        for (HartSlot &slot : slots) {
            for (FirstLevel *level : {&slot.hart.l1i, &slot.hart.l1d})
                level->cache.surrender(level->line_of(line.base), true);
            slot.hart.on_retagged(line, page_was_uniform);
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
    ready[current->hart.id] = ready_at(current->hart);
    const u64 start = std::ranges::min(ready);
    HartSlot &next = slots[std::ranges::find(ready, start) - ready.begin()];
    if (start >= never)
        return false;
    // The others may now store to the reserved address unseen.
    if (&next != current)
        current->hart.core.drop_reservation();
    others_instructions += current->hart.instructions - next.hart.instructions;
    current = &next;
    if (next.hart.core.waiting)
        next.hart.wake(std::min(start, latest));
    overtime = 0;
    plan_turn();
    return true;
}

u64 Harts::next_turn() const {
    u64 soonest = never;
    for (const HartSlot &slot : slots)
        soonest = std::min(soonest, ready_at(slot.hart));
    return soonest;
}

void Harts::plan_turn() {
    ready[current->hart.id] = never;
    end_of_turn = std::min(never, std::ranges::min(ready) + quantum);
}

void Harts::notice_interrupts(u64 cycle) {
    for (HartSlot &slot : slots) {
        if (slot.hart.core.waiting && slot.hart.core.woken_by_device())
            slot.hart.wake(cycle);
        ready[slot.hart.id] = ready_at(slot.hart);
    }
    plan_turn();
}

// A loop of LR and SC that must succeed has at most 16 instructions, so it gets that long to.
bool Harts::turn_is_over() { return !current->hart.core.holds_reservation() || ++overtime > 16; }

void Harts::translate_again() {
    if (code)
        code->clear_soon();
}

bool Harts::others_are_stuck() const {
    return std::ranges::all_of(slots, [this](const HartSlot &slot) {
        return &slot == current || ready_at(slot.hart) >= never || slot.watchdog.last_found_stuck();
    });
}

u64 Harts::busy() const {
    u64 sum = 0;
    for (const HartSlot &slot : slots)
        sum += busy_cycles(slot.hart.clock);
    return sum;
}

void Harts::report(Totals &totals) const {
    totals.instructions = instructions();
    for (const HartSlot &slot : slots) {
        const Hart &hart = slot.hart;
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

#include "sim/spike/handovers.h"

#include <filesystem>
#include <thread>

#include "sim/common/saved_machine.h"
#include "sim/spike/devices/saved_ram.h"

namespace teesim {

namespace {

constexpr u64 never = u64{1} << 62;

std::filesystem::path folder_of(u64 window) { return "window." + std::to_string(window); }

u64 at_or_never(const std::vector<u64> &cycles, u64 index) {
    return index < cycles.size() ? cycles[index] : never;
}

// The stub that restores a hart cannot give it a reservation, nor load anything under MPRV or
// with another tweak.
bool can_be_restored(const Hart &hart) {
    return !hart.core.waiting && !hart.core.holds_reservation() &&
           hart.data_context == hart.fetch_context && !hart.protection.overrides_tweaks();
}

} // namespace

u64 Handovers::next_due(const Hart &hart) const {
    return hart.clock.lost_to(Stall::Idle) +
           std::min({at_or_never(given.saves, states.size()), at_or_never(given.begins, begun),
                     at_or_never(given.ends, ended)});
}

void Handovers::advance(Hart &hart, const Board &board, const Totals &now) {
    const u64 busy = busy_cycles(hart.clock);
    while (busy >= at_or_never(given.saves, states.size()) && can_be_restored(hart))
        save(hart, board, now);
    for (; begun < states.size() && busy >= given.begins[begun]; ++begun)
        states[begun]["begin"] = totals(now);
    for (; ended < begun && busy >= given.ends[ended]; ++ended) {
        states[ended]["end"] = totals(now);
        const std::filesystem::path partial = folder_of(ended) / "partial";
        (create(partial) << object(states[ended])).flush();
        std::filesystem::rename(partial, folder_of(ended) / "state.json");
    }
}

void Handovers::save(Hart &hart, const Board &board, const Totals &now) {
    const std::filesystem::path folder = folder_of(states.size());
    // While an earlier window is open, the harness is waiting for that one's end.
    while (ended == states.size() && !std::filesystem::exists(folder))
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    std::filesystem::create_directory(folder);
    save_image(folder / "ram", hart.ram);
    transfer_protection(folder, Archive::Save, {&hart.protection});
    hart.settle_counters();
    states.push_back({{"registers", counters(hart.core.registers())},
                      {"alarm", json(board.alarm(hart.id))},
                      {"saved", totals(now)}});
}

} // namespace teesim

// All the harts, and whose turn it is. The one whose time is lowest runs, until it is a quantum
// ahead of the next. A hart in wfi takes no turns, so idle time costs the host nothing.
#pragma once

#include <deque>

#include "sim/common/totals.h"
#include "sim/spike/engines/fast/frame.h"
#include "sim/spike/parking.h"
#include "sim/spike/watchdog.h"

namespace teesim {

class CodeCache;

struct HartSlot {
    HartSlot(const Settings &settings, Board &board, Ram &ram, SharedLevels &shared,
             TweakTags *tags, unsigned id)
        : hart(settings, board, ram, shared, tags, id), frame(hart),
          watchdog(hart, settings.limit.stuck, settings.boot.enclaves), parking(hart) {}

    Hart hart;
    Frame frame; // the fast engine's, which all harts' code finds as far from the hart
    Watchdog watchdog;
    Parking parking;
    std::unique_ptr<Engine> engine;
};

class Harts {
public:
    static constexpr u64 never = u64{1} << 62;

    Harts(const Settings &settings, Board &board, Ram &ram, SharedLevels &shared);
    ~Harts();

    // Makes the next hart current, and wakes it, no later than `latest`. Fails if none can run.
    bool begin_turn(u64 latest);
    u64 next_turn() const; // the cycle at which that would be, or never
    // For when a device may have raised an interrupt at that cycle: wakes those that it has called.
    void notice_interrupts(u64 cycle);
    // Asked at each checkpoint from turn_end() on.
    bool turn_is_over();
    u64 turn_end() const { return end_of_turn; }

    // For when the observers want other instructions than before.
    void translate_again();

    // Whether every other hart spins or sleeps for ever.
    bool others_are_stuck() const;
    u64 instructions() const { return others_instructions + current->hart.instructions; }
    u64 busy() const; // cycles outside wfi
    // Adds all but the cycles, which say how long the sleepers have been idle.
    void report(Totals &totals) const;

    std::optional<TweakTags> tags; // while an access can fail authentication
    std::deque<HartSlot> slots;
    HartSlot *current;

private:
    static u64 ready_at(const Hart &hart);
    void tag_ram(const Settings &settings, const Ram &ram);
    void plan_turn();

    std::unique_ptr<CodeCache> code; // null without a fast engine
    // Turns are short, so these two are kept and not gathered. Only a device moves another's time.
    std::vector<u64> ready; // as ready_at() gives, for all but the current hart
    u64 others_instructions = 0;
    u64 quantum, end_of_turn = 0;
    unsigned overtime = 0; // checkpoints past the end of the turn
};

} // namespace teesim

// The front end's guesses: gshare for direction, a direct-mapped buffer of taken branches and
// jumps, a return stack, and the last target of each indirect jump.
#pragma once

#include <vector>

#include "models/settings.h"

namespace teesim {

// What a control transfer does to the flow of instructions into the pipeline.
enum class Redirect : u8 {
    None,      // not taken, as predicted
    Predicted, // taken, and the target buffer knew where to
    Decoded,   // taken as predicted, but the target came from the decoder
    Mispredicted,
};

class Predictor {
public:
    explicit Predictor(const Settings &settings)
        : counters(settings.branch.counters, weakly_not_taken),
          taken_before(settings.branch.targets, 0),
          history_mask(low_bits(settings.branch.history_bits) & counters.mask),
          last_target(settings.branch.indirect_targets, 0), returns(settings.branch.return_stack) {}

    Redirect branch(u64 pc, bool taken) {
        u16 &counter = counters[pc ^ history << 1];
        const bool guess = counter > weakly_not_taken;
        counter += (taken & (counter < strongly_taken)) - (!taken & (counter > strongly_not_taken));
        history = (history << 1 | taken) & history_mask;
        const Redirect if_right = taken ? jump(pc) : Redirect::None;
        return judge(guess == taken, if_right);
    }

    Redirect jump(u64 pc) {
        u64 &known = taken_before[pc];
        const bool hit = known == pc;
        known = pc;
        return hit ? Redirect::Predicted : Redirect::Decoded;
    }

    Redirect indirect(u64 pc, u64 target) {
        u64 &guess = last_target[pc];
        const bool right = guess == target;
        guess = target;
        return judge(right, Redirect::Predicted);
    }

    // The stack is circular: deep recursion overwrites its oldest entries.
    void call(u64 return_address) {
        top = top + 1 == returns.size() ? 0 : top + 1;
        returns[top] = return_address;
    }

    Redirect return_to(u64 target) {
        const bool right = returns[top] == target;
        top = (top ? top : returns.size()) - 1;
        return judge(right, Redirect::Predicted);
    }

    void report(Counters &report) const { report["branch.mispredictions"] += mispredictions; }

    template <typename Entry> struct Table {
        Table(u64 size, Entry initial) : entries(size, initial), mask(size - 1) {}
        u64 index(u64 pc) const { return pc >> 1 & mask; }
        Entry &operator[](u64 pc) { return entries[index(pc)]; }

        std::vector<Entry> entries;
        u64 mask;
    };

    // A branch whose counter is already strong its way, and that if taken is in `taken_before`,
    // changes nothing but `history`. These are public so that a simulator can skip the call.
    static constexpr u16 strongly_not_taken = 0, weakly_not_taken = 1, strongly_taken = 3;
    Table<u16> counters;
    Table<u64> taken_before;
    u64 history = 0;
    const u64 history_mask;

private:
    Redirect judge(bool right, Redirect if_right) {
        mispredictions += !right;
        return right ? if_right : Redirect::Mispredicted;
    }

    Table<u64> last_target;
    std::vector<u64> returns;
    u64 top = 0, mispredictions = 0;
};

} // namespace teesim

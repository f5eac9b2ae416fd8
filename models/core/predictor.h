// The front end's guesses: gshare or TAGE for direction, a return stack, and the targets of
// branches and jumps. Those are in two direct-mapped tables, for direct and indirect ones, or all
// in one associative buffer.
#pragma once

#include <algorithm>
#include <utility>

#include "models/core/tage.h"
#include "models/core/target_buffer.h"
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
    explicit Predictor(const Settings &settings);

    [[gnu::always_inline]] Redirect branch(u64 pc, unsigned length, bool taken) {
        const bool guess = tage ? tage->exchange(pc, taken) : exchange_counter(pc, length, taken);
        const Redirect if_right = taken ? jump(pc) : Redirect::None;
        return judge(guess == taken, if_right);
    }

    Redirect jump(u64 pc) {
        if (taken_before[pc] == pc)
            return Redirect::Predicted;
        const bool held = associative() && exchange(pc, pc) != 0;
        taken_before[pc] = pc;
        return held ? Redirect::Predicted : Redirect::Decoded;
    }

    Redirect indirect(u64 pc, u64 target) {
        guessed_target =
            associative() ? exchange(pc, target) : std::exchange(last_target[pc], target);
        if (tage && !tagged_targets.empty())
            guess_by_history(pc, tage->history, target);
        return judge(guessed_target == target, Redirect::Predicted);
    }

    // The stack is circular: deep recursion overwrites its oldest entries.
    void call(u64 return_address) {
        top = top + 1 == returns.size() ? 0 : top + 1;
        returns[top] = return_address;
        depth += depth < returns.size();
    }

    // An associative buffer is what knows a return before it is decoded, and stands in for a stack
    // that is empty.
    Redirect return_to(u64 pc, u64 target) {
        if (associative() && depth == 0)
            return indirect(pc, target);
        guessed_target = pop_return();
        return judge(guessed_target == target, associative() ? jump(pc) : Redirect::Predicted);
    }

    // For a wrong path, which trains nothing. A target of 0 is none.
    bool guesses_taken(u64 pc, unsigned length) { return says_taken(counter_of(pc, length)); }
    u64 latest_target(u64 pc) {
        return associative() ? buffer.peek(pc).value_or(0) : last_target[pc];
    }
    bool holds_target(u64 pc) const { return associative() && buffer.peek(pc); } // before decoding
    u64 pop_return() {
        const u64 address = depth == 0 && knows_empty_stack ? 0 : returns[top];
        top = (top ? top : returns.size()) - 1;
        depth -= depth > 0;
        return address;
    }
    u64 guessed_target = 0; // of the latest indirect jump or return

    void report(Counters &report) const { report["branch.mispredictions"] += mispredictions; }

    template <typename Entry> struct Table {
        Table(u64 size, Entry initial) : entries(size, initial), mask(size - 1) {}
        u64 index(u64 pc) const { return pc >> 1 & mask; }
        Entry &operator[](u64 pc) { return entries[index(pc)]; }

        std::vector<Entry> entries;
        u64 mask;
    };

    // With a hashed history it is Rocket's: of the word in which the branch ends, and two more
    // bits.
    u64 counter_index(u64 pc, unsigned length) const {
        if (hashes.empty())
            return counters.index(pc);
        const u64 word = (pc + length - 1) / 4;
        return (word ^ (word >> __builtin_ctzll(counters.mask + 1) & 3)) & counters.mask;
    }

    // The rest is public so that a simulator can do the common cases without a call.
    static constexpr u8 strongly_not_taken = 0, weakly_not_taken = 1, strongly_taken = 3;
    static bool says_taken(u8 counter) { return counter > weakly_not_taken; }
    u8 trained(u8 counter, bool taken) const {
        return std::clamp<int>(counter + (taken ? counter_step : -counter_step), strongly_not_taken,
                               strongly_taken);
    }
    bool associative() const { return buffer.exists(); }

    Table<u8> counters;
    Table<u64> taken_before; // beside an associative buffer, only a list of its settled entries
    Table<u64> last_target;
    u64 history = 0;
    const u64 history_mask;
    std::vector<u32> hashes; // what each history mixes into the index, unless that is itself
    std::vector<u64> returns;
    u32 top = 0, depth = 0;
    const bool knows_empty_stack;
    u64 mispredictions = 0;

private:
    Redirect judge(bool right, Redirect if_right) {
        mispredictions += !right;
        return right ? if_right : Redirect::Mispredicted;
    }
    u64 exchange(u64 pc, u64 target);
    void guess_by_history(u64 pc, u8 directions, u64 target);
    bool exchange_counter(u64 pc, unsigned length, bool taken) {
        u8 &counter = counter_of(pc, length);
        history = (history << 1 | taken) & history_mask;
        return says_taken(std::exchange(counter, trained(counter, taken)));
    }

    u8 &counter_of(u64 pc, unsigned length) {
        const u64 mixed = hashes.empty() ? history : hashes[history];
        return counters.entries[counter_index(pc, length) ^ mixed];
    }

    int counter_step;
    TargetBuffer buffer;
    // Only out of order.
    std::optional<Tage> tage;
    struct TaggedTarget {
        u64 key = 0, target = 0;
    };
    std::vector<TaggedTarget> tagged_targets;
    u16 path = 0; // a few bits of each of the latest indirect jumps' targets
};

} // namespace teesim

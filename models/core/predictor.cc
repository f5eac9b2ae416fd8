#include "models/core/predictor.h"

#include <numbers>

namespace teesim {

namespace {

// Rocket's: the top bits of a product, with the newest branch as the history's highest bit, go to
// the top of the index.
std::vector<u32> hashes_of(const Settings &settings, u64 history_mask) {
    const unsigned length = __builtin_popcountll(history_mask);
    const unsigned bits = std::min<u64>(settings.branch.hash_bits, length);
    const u64 factor = static_cast<u64>(std::numbers::sqrt3 / 2 * (history_mask + 1.0));
    std::vector<u32> hashes(bits ? history_mask + 1 : 0);
    for (u64 history = 0; history < hashes.size(); ++history) {
        u64 reversed = 0;
        for (unsigned age = 0; age < length; ++age)
            reversed = reversed << 1 | (history >> age & 1);
        const u64 hash = (factor * reversed & history_mask) >> (length - bits);
        hashes[history] = hash * (settings.branch.counters >> bits);
    }
    return hashes;
}

} // namespace

Predictor::Predictor(const Settings &settings)
    : counters(settings.branch.counters,
               settings.branch.counter_bits == 1 ? strongly_not_taken : weakly_not_taken),
      taken_before(settings.branch.associative_targets ? 1024 : settings.branch.targets, 0),
      last_target(settings.branch.indirect_targets, 0),
      history_mask(low_bits(std::min<u64>(settings.branch.history_bits, 63)) & counters.mask),
      hashes(hashes_of(settings, history_mask)), returns(settings.branch.return_stack),
      knows_empty_stack(settings.core.scoreboard || settings.branch.associative_targets),
      counter_step(settings.branch.counter_bits == 1 ? strongly_taken : 1),
      buffer(settings.branch.associative_targets) {
    if (settings.core.window && settings.branch.tagged_counters) {
        tage.emplace(settings);
        tagged_targets.resize(settings.branch.tagged_targets);
    }
}

// One tagged table stands in for ITTAGE. A jump gets an entry where its last target was wrong.
void Predictor::guess_by_history(u64 pc, u8 directions, u64 target) {
    const u64 key = pc << 24 | path << 8 | directions;
    TaggedTarget &entry =
        tagged_targets[key * 0x9e3779b97f4a7c15 >> 40 & (tagged_targets.size() - 1)];
    const bool known = entry.key == key;
    if (known)
        guessed_target = entry.target;
    if (guessed_target != target)
        entry = {key, target};
    path = path << 8 | static_cast<u8>(target >> 1 ^ target >> 9);
}

u64 Predictor::exchange(u64 pc, u64 target) {
    return buffer.exchange(pc, target, [this](u64 unsettled) { taken_before[unsettled] = 0; });
}

} // namespace teesim

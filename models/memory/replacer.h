// Stands between a cache or a TLB and its replacement policy, which is one from replacement/ or a
// user's plug-in.
#pragma once

#include <vector>

#include "models/replacement.h"
#include "models/settings.h"
#include "models/support/registry.h"

namespace teesim {

using ReplacementPolicies =
    Registry<ReplacementPolicy, const ReplacementPolicy::Shape &, const Settings &>;

class Replacer {
public:
    using Use = ReplacementPolicy::Use;
    static constexpr unsigned no_way = ~0U;

    // `name` is the value of the setting SHAPE.replacement. Null stands for the pseudo-LRU that
    // caches and TLBs keep in their own tags.
    static std::unique_ptr<Replacer> make(const Settings &settings, const std::string &name,
                                          const ReplacementPolicy::Shape &shape);

    Replacer(std::unique_ptr<ReplacementPolicy> given, const ReplacementPolicy::Shape &shape);

    // Gives the way on which a hit has stopped being one that changes nothing, or no_way.
    unsigned use(Use use, bool fill);
    unsigned victim(unsigned set) { return policy->victim(set); }
    unsigned victim_by_order(const u64 *last_uses) { return policy->victim_by_order(last_uses); }
    void note_invalidation() { policy->note_invalidation(); }

private:
    const std::unique_ptr<ReplacementPolicy> policy;
    std::vector<unsigned> last_used; // by set

public:
    const bool hears_uses;    // fills, or hits
    const bool hears_repeats; // hits on the way that a set used last
    const bool needs_only_order = policy->needs_only_order();
    const bool ignores_free_ways = policy->ignores_free_ways();
};

} // namespace teesim

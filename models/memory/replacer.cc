#include "models/memory/replacer.h"

#include <utility>

#include "models/support/plugins.h"

namespace teesim {

std::unique_ptr<Replacer> Replacer::make(const Settings &settings, const std::string &name,
                                         const ReplacementPolicy::Shape &shape) {
    if (!shape.sets || !shape.ways)
        return nullptr;
    std::unique_ptr<ReplacementPolicy> policy = load_policy(settings, shape);
    if (!policy)
        policy = ReplacementPolicies::make(name, shape, settings);
    return policy ? std::make_unique<Replacer>(std::move(policy), shape) : nullptr;
}

// No engine skips an access below the first level, so there a policy may as well hear them all.
Replacer::Replacer(std::unique_ptr<ReplacementPolicy> given, const ReplacementPolicy::Shape &shape)
    : policy(std::move(given)), last_used(shape.sets, no_way), hears_uses(!policy->ignores_uses()),
      hears_repeats(hears_uses && (shape.name.starts_with("l2") || shape.name == "l3" ||
                                   !policy->ignores_repeats())) {}

unsigned Replacer::use(Use use, bool fill) {
    if (!hears_uses)
        return no_way;
    const unsigned before = std::exchange(last_used[use.set], use.way);
    if (fill)
        policy->fill(use);
    else if (before != use.way || hears_repeats)
        policy->hit(use);
    return before == use.way ? no_way : before;
}

} // namespace teesim

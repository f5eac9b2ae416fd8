// Pseudo-LRU, with one used bit a way. Every hit consults it, so Cache and Tlb keep those bits
// beside their tags and need no policy object.
#include "models/memory/replacer.h"

namespace teesim {

namespace {

std::unique_ptr<ReplacementPolicy> kept_in_the_tags(const ReplacementPolicy::Shape & /*shape*/,
                                                    const Settings & /*settings*/) {
    return nullptr;
}

[[maybe_unused]] const bool plru_is_registered = ReplacementPolicies::add("plru", kept_in_the_tags);

} // namespace

} // namespace teesim

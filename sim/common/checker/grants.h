// What a hart's TLBs would let it reach.
#pragma once

#include "sim/common/checker/hart_view.h"
#include "sim/common/checker/ownership.h"

namespace teesim {

// The entry, if any, that takes `address` to `physical`.
std::optional<HeldEntry> entry_behind(const Mmu &mmu, const Context &context, Access access,
                                      u64 address, u64 physical);

// An entry through which `domain` would get at memory that is not its own, or exceed a share.
std::optional<Violation> find_foreign_grant(const HartView &hart, Domain domain,
                                            Ownership &ownership);

} // namespace teesim

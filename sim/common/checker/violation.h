// The domains that the checker keeps apart, and what it reports when they are not.
#pragma once

#include "firmware/include/teesim/marks.h"
#include "models/mmu/paging.h"

namespace teesim {

struct Domain {
    u32 id;
    u32 life = 0; // tells an enclave from earlier ones with its number

    auto operator<=>(const Domain &) const = default;
};

namespace domains {
constexpr Domain host{MARK_HOST}, monitor{MARK_MONITOR}, nobody{MARK_NOBODY};
constexpr Domain anybody{MARK_NOBODY + 1}; // owns what no mark has named
} // namespace domains

// A TLB entry, and the buffer that holds it.
struct HeldEntry {
    std::string tlb;
    TlbEntry entry;
};

struct Violation {
    std::string kind;     // teesim/measure/violations.py words each
    Domain domain, owner; // the first has got at what is the second's
    u64 address = 0;      // physical; for a register, its value
    // NOLINTNEXTLINE(readability-redundant-member-init): g++ warns of a field left out without it
    std::string subject{}; // the register, or the kind of access
    std::optional<HeldEntry> allowed_by = std::nullopt;
    Rights rights = 0; // those that `domain` would have
    Rights share = 0;  // those of the share that stands against it
    unsigned hart = 0;
    u64 pc = 0;
};

} // namespace teesim

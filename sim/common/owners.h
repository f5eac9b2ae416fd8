// Whose code a hart's cycles went to. The owner changes only at a trap, a return or a domain mark.
#pragma once

#include "firmware/include/teesim/marks.h"
#include "models/mmu/paging.h"
#include "models/support/clock.h"

namespace teesim {

enum class Owner : u8 { Program, Runtime, Monitor, Host };
constexpr std::array owner_names{"program", "runtime", "monitor", "host"};

inline u64 busy_cycles(const Clock &clock) { return clock.now() - clock.lost_to(Stall::Idle); }

class OwnerAccount {
public:
    void update(const Clock &clock, const Context &context, bool in_monitor, u64 pc) {
        cycles[static_cast<u8>(current)] += busy_cycles(clock) - accounted;
        accounted = busy_cycles(clock);
        guest = context.virtualised ? domain : guest;
        current = in_monitor ? Owner::Monitor : owner_of(context, pc);
    }

    // What it adds sums to the clock's time.
    void report(const Clock &clock, Counters &shares) const {
        for (unsigned owner = 0; owner < cycles.size(); ++owner)
            shares[owner_names[owner]] += cycles[owner];
        shares[owner_names[static_cast<u8>(current)]] += busy_cycles(clock) - accounted;
        shares["idle"] += clock.lost_to(Stall::Idle);
    }

    Owner current = Owner::Monitor;
    u64 domain = MARK_HOST;
    bool host_is_guest = false;

private:
    // A runtime that shares user mode with its program lies in the upper half of the addresses.
    Owner owner_of(const Context &context, u64 pc) const {
        if (context.privilege == Privilege::User && static_cast<i64>(pc) >= 0)
            return Owner::Program;
        if (context.virtualised)
            return host_is_guest && domain == MARK_HOST ? Owner::Host : Owner::Runtime;
        return domain == MARK_HOST || domain == guest ? Owner::Host : Owner::Runtime;
    }

    std::array<u64, owner_names.size()> cycles{};
    u64 accounted = 0;
    u64 guest = MARK_HOST; // the domain that last ran virtualised
};

} // namespace teesim

// The isolation checker. It learns from the monitor's marks who owns what and who runs, and holds
// the harts to that. It only looks, so it changes no cycle. docs/reference/checker.md has its
// rules.
#pragma once

#include "sim/common/checker/ownership.h"
#include "sim/common/checker/registers.h"
#include "sim/common/measurement.h"

namespace teesim {

class Checker {
public:
    Checker(const Settings &settings, GuestMemory ram);
    void add_hart(HartView &hart) { harts.push_back(&hart); } // in the order of their numbers

    bool active() const { return wanted && knows_owners; }
    void note_mark(unsigned hart, const Mark &mark); // from the monitor

    // While it is active, each hart calls these.
    void note_trap(unsigned hart);   // into the monitor
    void note_return(unsigned hart); // out of it
    // These two are for an access outside the monitor that the hardware has let through.
    bool allows(unsigned hart, Access access, Range physical);
    std::optional<Violation> trespass_of(unsigned hart, const Context &context, Access access,
                                         u64 address, Range physical);
    // It happened at the hart's pc.
    void report(unsigned hart, std::optional<Violation> found);

    Members members() const; // of the run's report
    void transfer(auto &archive) {
        archive(wanted, knows_owners, tweaked, ownership, registers, watches, ended);
    }

    std::optional<Violation> violation; // the first, which ends the run
    std::function<void()> on_violation = [] {};

private:
    struct Watch {
        Domain domain = domains::host; // as last marked
        RegisterFile left;
        bool tlb_suspect = false; // memory was revoked while the hart was in the monitor
    };

    Domain domain_numbered(u64 id) const;
    void note_memory_mark(unsigned hart, const Mark &mark);
    void note_share(unsigned hart, const Mark &mark);
    void inspect_tlbs(unsigned hart);
    void refresh_harts();
    void report(std::optional<Violation> found);

    std::vector<HartView *> harts;
    bool wanted, knows_owners = false, tweaked = false;
    Ownership ownership;
    RegisterWatch registers;
    std::vector<Watch> watches; // by hart
    std::map<u64, u32> ended;   // how many enclaves of each number
};

} // namespace teesim

// The isolation checker. It learns from the monitor's marks who owns what and who runs, and holds
// the harts to that. It only looks, so it changes no cycle. docs/reference/checker.md has its
// rules.
#pragma once

#include "sim/spike/checker/ownership.h"
#include "sim/spike/checker/registers.h"

namespace teesim {

class Hart;
class Harts;

class Checker {
public:
    Checker(const Settings &settings, const Ram &ram, Harts &harts);

    bool active() const { return wanted && knows_owners; }
    void note_mark(Hart &hart, i32 kind); // from the monitor
    bool has_ended(Domain domain) const { return domain != domain_numbered(domain.id); }

    // While it is active, each hart has it as `checker`, and calls these.
    void note_trap(const Hart &hart); // into the monitor
    void note_return(Hart &hart);     // out of it
    bool allows(const Hart &hart, Access access, Range physical);
    void note_trespass(Hart &hart, const Context &context, Access access, u64 address,
                       Range physical);

    std::optional<Violation> violation; // the first, which ends the run

private:
    struct Watch {
        Domain domain = domains::host; // as last marked
        RegisterFile left;
        bool tlb_suspect = false; // memory was revoked while the hart was in the monitor
    };

    Domain domain_numbered(u64 id) const;
    void note_memory_mark(const Hart &hart, i32 kind);
    void note_share(const Hart &hart);
    void inspect_tlbs(const Hart &hart);
    void refresh_harts();
    void report(std::optional<Violation> found);
    void report(const Hart &hart, std::optional<Violation> found);

    Harts &harts;
    bool wanted, knows_owners = false, tweaked = false;
    Ownership ownership;
    RegisterWatch registers;
    std::vector<Watch> watches; // by hart
    std::map<u64, u32> ended;   // how many enclaves of each number
};

} // namespace teesim

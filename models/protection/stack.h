// All that protects memory from one hart. It is built here alone, and the MMU, every back end and
// the isolation checker consult it. An access meets its layers in this order:
//
//   1. an SPMP that stands in for paging, which raises page faults
//   2. PMP, an SPMP beside it, and a design's plug-in, which raise access faults
//   3. the tweak tags of RAM, under RVAS or in an audit, which raise authentication faults
//
// This folder includes only support/ and the headers at the top of models/.
#pragma once

#include <utility>

#include "models/protection/authenticator.h"
#include "models/protection/pmp.h"
#include "models/protection/spmp.h"

namespace teesim {

class ProtectionStack {
public:
    // A mechanism with state of its own.
    struct Layer {
        const char *name;
        Mechanism &mechanism;
        bool for_guests; // whether a guest may use its CSRs
    };

    // `tags` is null unless an access can fail authentication. `clear` zeroes a line of RAM.
    ProtectionStack(const Settings &settings, TweakTags *tags, std::function<void(Range)> clear);
    ProtectionStack(const ProtectionStack &) = delete;

    // What a back end does for it.

    // Offers each CSR to `install`, which refuses one whose number the core has already. That
    // throws std::invalid_argument.
    void install_csrs(const std::function<bool(u16, const Layer &)> &install) const;
    // If so, PMP's CSRs are among those, and the core must drop its own.
    bool has_pmp_csrs() const { return spmp && spmp->pmp_entries(); }
    // Whether program_pmp() has to follow a write to this CSR.
    static bool changes_pmp(u16 number) {
        return Pmp::has_csr(number) || number == Spmp::delegation_csr;
    }
    // `registers` are the core's own, which count only if the stack has none.
    void program_pmp(const std::vector<EntryRegisters> &registers);
    // Follows mstatus.SUM, and says whether that may have changed a verdict.
    bool set_sum(bool sum) { return spmp && std::exchange(spmp->sum, sum) != sum; }
    void note_trap(u64 cause);
    // All but the core's own PMP registers and the tags. program_pmp() has to follow.
    void transfer(Archive &archive);

    // Step 1, or null.
    const Mechanism *in_place_of_paging() const { return paging_substitute; }

    // Step 2.
    const Mechanisms &checks() const { return all; }
    const Mechanisms &cached_checks() const { return cached; }     // a TLB may keep their verdict
    const Mechanisms &uncached_checks() const { return uncached; } // the rest
    Mechanism *refill_hook() const { return plugin.get(); }        // or null
    bool binds_machine_mode() const { return pmp.binds_machine_mode(); }

    // Step 3, for an access to the virtual `bytes` of which the MMU has said `found`.
    Translation authenticate(Translation found, Privilege privilege, Range bytes, Access access) {
        return authenticator && found.fault == Fault::None
                   ? authenticator->authenticate(found, privilege, bytes, access)
                   : found;
    }
    // Whether such an access gives its line a tweak, and so must not be made on speculation.
    bool retags(Access access) const { return authenticator && authenticator->retags(access); }
    // Whether an access, even machine mode's, can have any tweak but the normal one.
    bool has_tweaks() const { return authenticator && authenticator->rvas; }
    bool overrides_tweaks() const {
        return authenticator && authenticator->rvas && authenticator->rvas->overrides();
    }
    TweakTags *const tags;

    // For those who reach RAM without a hart: see Mechanism.
    bool admits_dma(Range bytes, Access access) const;
    u64 to_dram(u64 address, u64 word) const;
    u64 from_dram(u64 address, u64 stored) const;

    // The state that it adds to a hart with only PMP, if it has more than that.
    std::optional<u64> storage_bits() const;
    void report(Counters &counters) const;

private:
    void add_check(const Mechanism &mechanism);

    Pmp pmp;
    const std::unique_ptr<Spmp> spmp;        // null without entries
    const std::unique_ptr<Mechanism> plugin; // null unless the design has one
    std::optional<Authenticator> authenticator;
    std::vector<Layer> layers;
    const Mechanism *paging_substitute = nullptr;
    Mechanisms all, cached, uncached;
};

} // namespace teesim

// Supervisor physical memory protection: what its variants share. See docs/reference/spmp.md.
#pragma once

#include "models/mechanism.h"
#include "models/protection/rules.h"
#include "models/settings.h"
#include "models/support/archive.h"
#include "models/support/registry.h"

namespace teesim {

class Spmp : public Mechanism {
public:
    static constexpr u16 delegation_csr = 0x316; // mpmpdeleg

    // Null if the hart has none.
    static std::unique_ptr<Spmp> make(const Settings &settings);

    // Its places in the ProtectionStack.
    virtual const Mechanism *in_place_of_paging() const { return nullptr; }
    virtual std::vector<const Mechanism *> beside_pmp() const { return {}; }
    // Null unless it shares its entries with PMP. If it does, csrs() has PMP's too.
    virtual const std::vector<EntryRegisters> *pmp_entries() const { return nullptr; }
    // Its locks keep some states from being restored through its CSRs.
    virtual void transfer(Archive &archive) = 0;

    bool sum = false; // follows mstatus.SUM

protected:
    static constexpr Rights read = right_to(Access::Load), write = right_to(Access::Store),
                            execute = right_to(Access::Fetch);

    // What a rule that is for one mode alone lets either mode do.
    Rights unshared_rights(Rights given, Privilege owner, Privilege privilege) const {
        if (privilege == owner)
            return given;
        return privilege == Privilege::Supervisor && sum ? given & ~execute : 0;
    }
};

// The variants in spmp/.
using SpmpVariants = Registry<Spmp, const Settings &>;

inline std::unique_ptr<Spmp> Spmp::make(const Settings &settings) {
    if (settings.spmp.entries == 0)
        return nullptr;
    return SpmpVariants::make(settings.spmp.variant, settings);
}

} // namespace teesim

// RVAS in one hart: its CSRs, and the tweak that they and a page's entry give an access.
#pragma once

#include <array>

#include "models/mechanism.h"
#include "models/protection/tweak_tags.h"
#include "models/settings.h"
#include "models/support/translation.h"

namespace teesim {

class Rvas final : public Mechanism {
public:
    explicit Rvas(const Settings &settings);

    // `address` is virtual, and `found` is where it leads.
    Tweak tweak(Privilege privilege, Access access, u64 address, Translation found) const;
    // Whether a store gives its line the tweak, where it would otherwise check it.
    bool initialises() const;
    // Whether loads or stores have a tweak other than their own, as only in a monitor.
    bool overrides() const;
    // Whether no range begins or ends inside this virtual page.
    bool ranges_are_uniform(Range page) const;

    bool admits_dma(Range bytes, Access access) const override;
    std::vector<u16> csrs() const override;
    u64 read_csr(u16 number) const override;
    void write_csr(u16 number, u64 value) override;
    u64 storage_bits() const override;

private:
    // Of one mode, in the order of its CSRs.
    using Registers = std::array<u64, 4>;

    u8 ranges_around(u64 address) const;
    Range range(unsigned mode) const;

    std::array<Registers, 3> modes{}; // user, supervisor, machine: in order of precedence
    u64 load_override = 0, store_override = 0, status = 0, chip_end = 0;
    u64 cpu_key, line_size, address_mask;
};

} // namespace teesim

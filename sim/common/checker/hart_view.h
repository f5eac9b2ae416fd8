// What the checker sees of a hart, on any back end.
#pragma once

#include <span>

#include "models/mmu/mmu.h"

namespace teesim {

class HartView {
public:
    HartView(const Mmu &mmu, const ProtectionStack &protection)
        : mmu(mmu), protection(protection) {}
    virtual ~HartView() = default;

    virtual u64 pc() const = 0;
    virtual void read_registers(std::span<u64, 64> values) const = 0; // x0 to x31, then f0 to f31
    virtual u64 csr(u16 number) const = 0;                            // 0 if the core lacks it
    virtual Context fetch_context() const = 0;
    virtual bool in_monitor() const = 0;
    virtual bool has_hypervisor() const { return false; } // HS-mode is the monitor's
    // What the checker allows has changed, or whether it is active.
    virtual void reconsider() {}

    const Mmu &mmu;
    const ProtectionStack &protection;
};

} // namespace teesim

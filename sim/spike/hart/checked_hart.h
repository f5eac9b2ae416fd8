// A Spike hart, as the isolation checker sees it.
#pragma once

#include "sim/common/checker/checker.h"
#include "sim/spike/hart/hart.h"

namespace teesim {

class CheckedHart final : public HartView {
public:
    CheckedHart(Hart &hart, Checker &checker)
        : HartView(hart.mmu, hart.protection), hart(hart), checker(checker) {}

    u64 pc() const override { return hart.core.pc; }
    void read_registers(std::span<u64, 64> values) const override {
        for (unsigned index = 0; index < 32; ++index) {
            values[index] = hart.core.x[index];
            values[32 + index] = hart.core.f[2 * index];
        }
    }
    u64 csr(u16 number) const override { return hart.core.csr(number); }
    Context fetch_context() const override { return hart.fetch_context; }
    bool in_monitor() const override { return hart.in_monitor(); }
    bool has_hypervisor() const override { return hart.has_hypervisor; }
    void reconsider() override {
        hart.checker = checker.active() ? &checker : nullptr;
        hart.forget_verdicts();
    }

private:
    Hart &hart;
    Checker &checker;
};

} // namespace teesim

// Injects faults into RAM for `teesim audit`; see firmware/include/teesim/injector.h.
#pragma once

#include <optional>

#include "sim/spike/devices/dram_probe.h"
#include "sim/spike/devices/peripherals.h"

struct injection;

namespace teesim {

class Injector {
public:
    // The mechanisms of `hart` stand for the machine's.
    Injector(const Settings &settings, Hart &hart, const Peripherals &peripherals,
             const Encryption *encryption);

    // Answers the guest's command, if there is one.
    void serve();

    const Range mailbox; // empty outside an audit

private:
    std::optional<u64> carry_out(const injection &order);
    std::optional<u64> find(Range span, u64 value) const;

    Hart &hart;
    const Peripherals &peripherals;
    std::optional<DramProbe> probe; // only in an audit
};

} // namespace teesim

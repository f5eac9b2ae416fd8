// Injects faults into RAM for `teesim audit`; see firmware/include/teesim/injector.h.
#pragma once

#include <optional>

#include "sim/common/injector/dram_probe.h"

struct injection;

namespace teesim {

class Injector {
public:
    using AdmitsDma = std::function<bool(Range, Access)>;

    // One hart's `protection` stands for the machine's.
    Injector(const Settings &settings, const GuestMemory &ram, const ProtectionStack &protection,
             AdmitsDma admits_dma, const Encryption *encryption);

    // Answers the guest's command, if there is one.
    void serve();

    const Range mailbox; // empty outside an audit

private:
    std::optional<u64> carry_out(const injection &order);
    std::optional<u64> find(Range span, u64 value) const;

    const GuestMemory ram;
    const AdmitsDma admits_dma;
    std::optional<DramProbe> probe; // only in an audit
};

} // namespace teesim

// Injects faults into RAM for `teesim audit`; see firmware/include/teesim/injector.h.
#pragma once

#include <array>
#include <optional>

#include "sim/spike/hart.h"

struct injection;

namespace teesim {

class Injector {
public:
    // The mechanisms of `hart` stand for the machine's.
    Injector(const Settings &settings, Hart &hart);

    // Answers the guest's command, if there is one.
    void serve();

    const Range mailbox; // empty outside an audit

private:
    std::optional<u64> carry_out(const injection &order);
    std::optional<u64> find(Range span, u64 value) const;
    bool admits_dma(u64 address, Access access) const;
    u64 read_dram(u64 address) const;
    void write_dram(u64 address, u64 stored);
    void write(u64 address, u64 word);

    Hart &hart;
    std::array<u64, page_size / sizeof(u64)> recorded{};
};

} // namespace teesim

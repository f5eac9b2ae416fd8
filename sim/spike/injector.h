// Injects faults into RAM for `teesim audit`; see firmware/include/teesim/injector.h.
#pragma once

#include <array>
#include <optional>

#include "sim/spike/peripherals.h"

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
    // What one pass of a block cipher covers.
    using Block = std::array<u64, 2>;

    std::optional<u64> carry_out(const injection &order);
    std::optional<u64> find(Range span, u64 value) const;
    bool is_encrypted(u64 address) const { return encryption && encryption->protects(address); }
    Block through_engine(u64 address, Block block) const;
    Block read_dram(u64 address) const;
    void write_dram(u64 address, Block stored);
    void write(u64 address, u64 word);

    Hart &hart;
    const Peripherals &peripherals;
    const Encryption *encryption; // null without an engine
    std::array<Block, page_size / sizeof(Block)> recorded{};
};

} // namespace teesim

// A hart's registers and memory, as GDB numbers and sees them. Looking changes no model.
#pragma once

#include "sim/spike/hart/hart.h"

namespace teesim {

std::string describe_registers(const Hart &hart); // as GDB's XML

constexpr u64 pc_register = 32;
std::optional<u64> read_register(const Hart &hart, u64 number);
bool write_register(Hart &hart, u64 number, u64 value); // not a CSR

// By the page tables that the hart's fetches use, whatever their rights. Null outside RAM.
std::optional<u64> physical_address(const Hart &hart, u64 address);

} // namespace teesim

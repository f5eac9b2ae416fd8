// What a core runs after its reset: it enters the firmware as Spike's harts begin.
#pragma once

#include <vector>

#include "models/settings.h"

namespace teesim {

// It reads no data, so it works wherever the core sees it. All addresses have 32 bits.
inline std::vector<u32> boot_rom(const Settings &settings) {
    constexpr u32 t0 = 5, a0 = 10, a1 = 11, a2 = 12;
    constexpr u32 lui = 0x37, addi = 0x13, slli = 0x1013, srli = 0x5013, jalr = 0x67;
    std::vector<u32> code;
    const auto set = [&code](u32 reg, u32 value) {
        const u32 in_place = reg << 15 | reg << 7;
        code.insert(code.end(),
                    {((value + 0x800) & ~0xfffU) | reg << 7 | lui, value << 20 | in_place | addi,
                     32 << 20 | in_place | slli, 32 << 20 | in_place | srli});
    };
    set(a1, settings.boot.device_tree);
    if (settings.boot.next_stage)
        set(a2, settings.boot.next_stage);
    set(t0, settings.boot.entry);
    code.insert(code.end(), {a0 << 7 | addi, t0 << 15 | jalr});
    return code;
}

} // namespace teesim

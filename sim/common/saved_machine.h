// What one back end hands another besides RAM.
//
//   protection   SPMP, RVAS, a design's own mechanism and the tweak tags, which a stub of ordinary
//                instructions could not restore
//   state        for a back end that needs no such stub: the harts, the devices, and all that has
//                been made of the marks. Caches, TLBs and predictors start empty.
#pragma once

#include <filesystem>

#include "sim/common/checker/checker.h"
#include "sim/common/htif.h"

namespace teesim {

// `stacks` has one for each hart. Without the file, there is nothing to restore.
inline void transfer_protection(const std::filesystem::path &folder, Archive::Direction direction,
                                const std::vector<ProtectionStack *> &stacks) {
    if (direction == Archive::Restore && !std::filesystem::exists(folder / "protection"))
        return;
    Archive archive(folder / "protection", direction);
    for (ProtectionStack *stack : stacks)
        archive(*stack);
    if (stacks[0]->has_tweaks())
        archive(*stacks[0]->tags);
    archive.close();
}

struct SavedState {
    struct Hart {
        void transfer(auto &archive) { archive(registers, instructions, domain); }

        Counters registers; // pc, privilege, xN, fN and csrN
        u64 instructions, domain;
    };

    static bool is_given() { return std::filesystem::exists("state"); }

    void transfer_with(Archive::Direction direction, Measurement &measurement, Checker &checker,
                       Console &console, Htif &htif) {
        Archive archive("state", direction);
        archive(cycle, harts, device_stores, measurement, checker, console, htif);
        archive.close();
    }

    u64 cycle = 0;
    std::vector<Hart> harts;
    std::vector<std::pair<u64, u64>>
        device_stores; // addresses and values that set them as they were
};

} // namespace teesim

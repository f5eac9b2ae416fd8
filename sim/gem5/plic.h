// A PLIC with one source, the UART. Each hart has two contexts: machine mode's, then supervisor's.
#pragma once

#include "models/support/types.h"

namespace teesim {

class Plic {
public:
    static constexpr u64 size = 0x400'0000;

    bool interrupts(u64 context) const {
        return is_offered_to(context) &&
               stored(source * sizeof(u32)) > stored(thresholds + context * page_size);
    }

    u32 read(u64 offset) {
        if (offset == pending)
            return (raised && !claimed) << source;
        if (!is_claim(offset))
            return stored(offset);
        const bool offered = is_offered_to((offset - thresholds) / page_size);
        claimed |= offered;
        return offered ? source : 0;
    }

    void write(u64 offset, u32 value) {
        if (is_claim(offset))
            claimed &= value != source;
        else
            registers[offset] = value;
    }

    bool raised = false; // by the source

private:
    static constexpr u32 source = 1;
    static constexpr u64 pending = 0x1000, enables = 0x2000, thresholds = 0x20'0000;

    static bool is_claim(u64 offset) { return offset >= thresholds && offset % page_size == 4; }
    bool is_offered_to(u64 context) const {
        return raised && !claimed && stored(enables + context * 0x80) >> source & 1;
    }
    u32 stored(u64 offset) const {
        const auto found = registers.find(offset);
        return found == registers.end() ? 0 : found->second;
    }

    std::map<u64, u32> registers; // priorities, enables and thresholds
    bool claimed = false;
};

} // namespace teesim

// Protected memory with fewer frames than there are pages, like SGX's page cache. A page gets a
// frame when the engine first sees it, and a clock hand chooses which leaves for ordinary DRAM.
#pragma once

#include "models/memory/encryption/scheme.h"
#include "models/support/lazy_array.h"

namespace teesim {

class BoundedRegion {
public:
    struct Place {
        u64 block, ready; // in the region, and from which cycle on
    };

    // `blocks` is how many may ask for a place.
    BoundedRegion(const Settings &settings, Scheme &scheme, u64 blocks);

    Place place(u64 block, u64 now) {
        const u64 page = block >> lines_shift;
        if (!pages[page].resident) [[unlikely]]
            bring_in(page, now);
        Frame &frame = frames[pages[page].frame];
        frame.used = true;
        return {u64{pages[page].frame} << lines_shift | (block & low_bits(lines_shift)),
                std::max(now, frame.ready)};
    }

    void report(Counters &counters) const;

private:
    struct Page {
        u32 frame;
        bool resident, seen;
    };
    struct Frame {
        u64 page, ready;
        bool used;
    };

    void bring_in(u64 page, u64 now);
    u32 choose_victim();
    u64 copy_out(u64 frame, u64 now);
    u64 copy_in(u64 frame, u64 now);

    Scheme &scheme;
    const unsigned lines_shift;
    const u64 capacity, fault_cycles;
    LazyArray<Page> pages;
    std::vector<Frame> frames;
    u32 hand = 0;
    u64 last_fault_done = 0, page_ins = 0, page_outs = 0;
};

} // namespace teesim

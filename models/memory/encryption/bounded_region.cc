#include "models/memory/encryption/bounded_region.h"

#include <utility>

namespace teesim {

BoundedRegion::BoundedRegion(const Settings &settings, Scheme &scheme, u64 blocks)
    : scheme(scheme), lines_shift(page_shift - __builtin_ctzll(settings.cache.line)),
      capacity(settings.mee.region / page_size), fault_cycles(settings.mee.fault_cycles),
      pages((blocks >> lines_shift) + 1) {}

// Faults are served one at a time. A page that has never left has nothing to copy in.
void BoundedRegion::bring_in(u64 page, u64 now) {
    u32 frame = frames.size();
    u64 ready = 0;
    if (frame < capacity) {
        frames.emplace_back();
    } else {
        frame = choose_victim();
        pages[frames[frame].page].resident = false;
        ready = copy_out(frame, std::max(now, last_fault_done) + fault_cycles);
        if (pages[page].seen)
            ready = copy_in(frame, ready);
        last_fault_done = ready;
    }
    frames[frame] = {page, ready, true};
    pages[page] = {frame, true, true};
}

u32 BoundedRegion::choose_victim() {
    for (;;) {
        const u32 frame = std::exchange(hand, (hand + 1) % capacity);
        if (!std::exchange(frames[frame].used, false))
            return frame;
    }
}

u64 BoundedRegion::copy_out(u64 frame, u64 now) {
    ++page_outs;
    u64 done = now;
    for (u64 block = frame << lines_shift; block >> lines_shift == frame; ++block)
        done = std::max(done, scheme.export_line(scheme.read(block, now)));
    return done;
}

u64 BoundedRegion::copy_in(u64 frame, u64 now) {
    ++page_ins;
    u64 done = now;
    for (u64 block = frame << lines_shift; block >> lines_shift == frame; ++block)
        done = std::max(done, scheme.write(block, scheme.import_line(now), false));
    return done;
}

void BoundedRegion::report(Counters &counters) const {
    counters["mee.page_ins"] += page_ins;
    counters["mee.page_outs"] += page_outs;
}

} // namespace teesim

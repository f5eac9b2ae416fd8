// The order in which each enclave needs its regions in PMP. Recording it changes no cycle.
#pragma once

#include <map>

#include "sim/spike/harts.h"

namespace teesim {

struct AccessTrace {
    u64 enclave;
    std::vector<Range> regions;  // in the order of their first use
    std::vector<u32> references; // to those, and never to one twice running
};

class AccessRecorder {
public:
    AccessRecorder(const Settings &settings, Harts &harts);

    void note_owner(Range memory, u64 owner);
    // Each region is taken at the largest that it grew to.
    std::vector<AccessTrace> traces() const;

    const char *stopped = nullptr; // why the traces end early: full, threads or moved

private:
    using Page = u32; // a region goes by the number of its first page, or is 0 for none

    struct Stream {
        Page region_at(u64 address) const;
        void add(Range memory);

        Range pinned{0, 0};
        std::map<u64, u64> ends; // of its regions, by their starts
        std::vector<Page> references;
        Page code = 0; // if PMP checks every fetch, where they now come from
        Page latest = 0;
        const Hart *hart = nullptr;
    };

    void note_access(Hart &hart, const Context &context, Access access, u64 address,
                     VerdictSource source);
    void append(Stream &stream, Page region);

    std::vector<Stream> streams; // by enclave
    u64 room;
    bool tlb_filters; // as it does unless each miss empties it
};

} // namespace teesim

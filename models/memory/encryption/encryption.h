// A memory encryption engine, between the last cache and DRAM. This part decides which lines it
// protects, and queues writes; a Scheme gives the time that each takes, and a Codec what it stores.
#pragma once

#include <optional>

#include "models/memory/cache.h"
#include "models/memory/encryption/bounded_region.h"
#include "models/protection/tweak_tags.h"

namespace teesim {

class Encryption {
public:
    // `partial_writes` says that stores arrive one by one, with no cache to gather them into lines.
    Encryption(const Settings &settings, Dram &dram, bool partial_writes);

    // As for Dram. They stay out of line, so as not to weigh on a machine without an engine.
    [[gnu::noinline]] u64 read(Line line, u64 now);
    [[gnu::noinline]] u64 write(Line line, u64 now, u64 bytes);
    u64 write(Line line, u64 now) { return write(line, now, u64{1} << line_shift); }

    bool protects(u64 address, const Tweak &tweak) const;
    std::unique_ptr<Codec> make_codec(const Settings &settings) const {
        return scheme->make_codec(settings);
    }
    void report(Counters &counters) const;
    // The sizes of its structures, which no run changes.
    Counters sizes() const;

    const TweakTags *tags = nullptr; // set under RVAS, where they say what may bypass it

private:
    bool protects(Line line) const;
    BoundedRegion::Place place(Line line, u64 now);

    Dram &dram;
    const unsigned line_shift;
    const bool bypass, reads_first;
    const Range ram, host;
    const u64 left_out; // the host's RAM, if the engine never has to protect it
    u64 protected_bytes;
    std::unique_ptr<Scheme> scheme;
    std::optional<BoundedRegion> region;
    std::vector<u64> write_queue; // when each write ends, as a ring
    unsigned oldest_write = 0;
    u64 reads = 0, writes = 0, bypassed = 0;
};

} // namespace teesim
